#include "passes/analysis/effects.h"

#include "passes/analysis/waiting.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::passes {

using namespace llvm;

namespace {

void trace(Touch &touch) {
  SmallVector<const Value *, 2> objects;
  getUnderlyingObjects(touch.pointer->get(), objects, nullptr, 0);
  for (const Value *object : objects) {
    const unsigned space = object->getType()->getPointerAddressSpace();
    if (const auto memory = memory_of(object)) {
      touch.memories.push_back(*memory);
    } else if (!isa<ConstantPointerNull, UndefValue>(object)) {
      touch.reaches_other = true;
      if (space == local_space)
        touch.reaches_local = true;
      else if (space != private_space && !isa<GlobalVariable>(object))
        touch.untraceable = true;
    }
  }
}

Value *store_size(const Instruction &instruction, Type *type) {
  return ConstantInt::get(Type::getInt64Ty(instruction.getContext()),
                          instruction.getDataLayout().getTypeStoreSize(type));
}

/// The type that a built-in such as `sincos` stores through its pointer, or null for any other.
Type *second_result(const CallBase &call) {
  if (builtin_kind(call) != BuiltinKind::pure)
    return nullptr;
  const StringRef name = builtin_name(call);
  if (is_contained({"frexp", "lgamma_r", "remquo"}, name))
    return call.getType()->getWithNewType(Type::getInt32Ty(call.getContext()));
  return is_contained({"sincos", "fract", "modf"}, name) ? call.getType() : nullptr;
}

void list_call_touches(CallBase &call, SmallVectorImpl<Touch> &touches) {
  if (auto *block = dyn_cast<MemIntrinsic>(&call)) {
    touches.push_back({&call.getArgOperandUse(0), false, true, false, block->getLength()});
    if (isa<MemTransferInst>(block))
      touches.push_back({&call.getArgOperandUse(1), true, false, false, block->getLength()});
    return;
  }
  if (call.doesNotAccessMemory() || call.isLifetimeStartOrEnd())
    return;
  // Three lanes may be stored as four.
  if (Type *type = second_result(call); type && lanes_of(type) != 3) {
    touches.push_back(
        {&call.getArgOperandUse(call.arg_size() - 1), false, true, false, store_size(call, type)});
    return;
  }
  const bool atomic = builtin_kind(call) == BuiltinKind::atomic;
  for (Use &argument : call.args()) {
    if (!argument->getType()->isPointerTy())
      continue;
    // A compare-and-exchange returns a flag, and a store nothing: neither tells the size.
    const bool sized = atomic && call.getType()->getPrimitiveSizeInBits() >= 32;
    touches.push_back({&argument, !call.onlyWritesMemory(), !call.onlyReadsMemory(), atomic,
                       sized ? store_size(call, call.getType()) : nullptr});
  }
}

const GlobalVariable *program_variable(const Value *object) {
  const auto *variable = dyn_cast<GlobalVariable>(object);
  return variable && !memory_of(variable) && variable->getAddressSpace() != local_space ? variable
                                                                                        : nullptr;
}

bool holds_variable_address(const Constant &constant) {
  return isa<GlobalValue>(constant) ? program_variable(&constant) != nullptr
                                    : any_of(constant.operand_values(), [](const Value *part) {
                                        return holds_variable_address(*cast<Constant>(part));
                                      });
}

/// Whether the value is an address within `object`, perhaps as a number.
bool lies_in(const Value *value, const Value *object) {
  if (const auto *number = dyn_cast<PtrToIntOperator>(value))
    value = number->getPointerOperand();
  SmallVector<const Value *, 2> objects;
  getUnderlyingObjects(value, objects, nullptr, 0);
  return all_of(
      objects, [&](const Value *each) { return each == object || isa<ConstantPointerNull>(each); });
}

/// Whether `user` gives the same wherever the variable lies.
bool ignores_address(const User &user, const Use &use, const GlobalVariable &variable) {
  const auto is_within = [&](const Value *value) { return lies_in(value, &variable); };
  if (isa<ICmpInst>(user) || isa<SubOperator>(user))
    return all_of(user.operand_values(), is_within);
  if (isa<PtrToIntInst>(user))
    return all_of(user.uses(), [&](const Use &number) {
      return ignores_address(*number.getUser(), number, variable);
    });
  if (isa<StoreInst>(user))
    return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  return use->getType()->isPointerTy() &&
         isa<LoadInst, GetElementPtrInst, AddrSpaceCastInst, SelectInst, PHINode, CallBase>(user);
}

/// A fused kernel has its own copy of each program-scope variable. That serves only for reading a
/// constant.
bool tells_copy_from_variable(const Use &use) {
  const auto *number = dyn_cast<PtrToIntOperator>(use.get());
  const Value *pointer = number ? number->getPointerOperand() : use.get();
  if (!pointer->getType()->isPointerTy())
    return isa<Constant>(pointer) && holds_variable_address(*cast<Constant>(pointer));
  SmallVector<const Value *, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return any_of(objects, [&](const Value *object) {
    const GlobalVariable *variable = program_variable(object);
    return variable &&
           (!variable->isConstant() || !ignores_address(*use.getUser(), use, *variable) ||
            (variable->hasInitializer() && holds_variable_address(*variable->getInitializer())));
  });
}

bool is_volatile_access(Instruction &instruction) {
  return instruction.isVolatile() && any_of(touches_of(instruction), std::mem_fn(&Touch::atomic));
}

bool uses_group_feature(Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return (call && builtin_kind(*call) == BuiltinKind::collective) ||
         any_of(touches_of(instruction), std::mem_fn(&Touch::reaches_local));
}

std::optional<Reason> obstacle_in(Instruction &instruction) {
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    if (builtin_kind(*call) == BuiltinKind::printing)
      return Reason::uses_printf;
    if (builtin_kind(*call) >= BuiltinKind::unmodelled)
      return Reason::unresolved_call;
  }
  for (const Touch &touch : touches_of(instruction)) {
    // Constant and global pointers cannot be converted, so every conversion must have gone.
    const bool converted =
        (*touch.pointer)->getType()->getPointerAddressSpace() == constant_space &&
        !touch.memories.empty();
    if (touch.untraceable || converted)
      return Reason::unknown_pointer;
  }
  if (any_of(instruction.operands(), tells_copy_from_variable))
    return Reason::program_variable;
  return std::nullopt;
}

} // namespace

Instruction &Touch::instruction() const { return *cast<Instruction>(pointer->getUser()); }

bool Touch::is_plain() const {
  return memories.size() == 1 && !reaches_other && !atomic &&
         isa<LoadInst, StoreInst, MemIntrinsic>(instruction());
}

SmallVector<Touch, 2> touches_of(Instruction &instruction) {
  SmallVector<Touch, 2> touches;
  if (isa<LoadInst, StoreInst>(instruction)) {
    const bool stores = isa<StoreInst>(instruction);
    touches.push_back({&instruction.getOperandUse(stores ? 1 : 0), !stores, stores,
                       instruction.isAtomic(),
                       store_size(instruction, getLoadStoreType(&instruction))});
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    touches.push_back({&instruction.getOperandUse(0), true, true, true,
                       store_size(instruction, instruction.getOperand(1)->getType())});
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    list_call_touches(*call, touches);
  }
  for (Touch &touch : touches) {
    trace(touch);
    touch.atomic = touch.atomic || (instruction.isVolatile() && !touch.memories.empty());
  }
  return touches;
}

std::vector<Touch> touches_of(Function &function, std::uint32_t memory) {
  std::vector<Touch> touches;
  for (Instruction &instruction : instructions(function))
    for (Touch &touch : touches_of(instruction))
      if (is_contained(touch.memories, memory))
        touches.push_back(std::move(touch));
  return touches;
}

bool has_outside_effect(Instruction &instruction) {
  return synchronizes(instruction) || any_of(touches_of(instruction), [](const Touch &touch) {
           return touch.writes && (!touch.memories.empty() || touch.reaches_local);
         });
}

std::optional<Obstacle> find_obstacle(Function &stage) {
  std::optional<Obstacle> first;
  for (Instruction &instruction : instructions(stage)) {
    const auto reason = obstacle_in(instruction);
    if (reason == Reason::unresolved_call)
      return Obstacle{*reason, location_of(instruction),
                      builtin_name(cast<CallBase>(instruction)).str()};
    if (reason && !first)
      first = Obstacle{*reason, location_of(instruction), ""};
  }
  if (const Instruction *wait =
          !first && any_of(instructions(stage), is_volatile_access) ? find_wait(stage) : nullptr)
    return Obstacle{Reason::volatile_access, location_of(*wait),
                    "in a loop that may wait for another work-item or the host"};
  return first;
}

bool needs_groups(Function &stage) {
  return any_of(instructions(stage), [](Instruction &instruction) {
    if (const auto use = symbol_of(&instruction))
      return use->symbol == Symbol::local_id || use->symbol == Symbol::group_id;
    return uses_group_feature(instruction);
  });
}

bool items_cooperate(Function &stage) {
  const auto may_signal = [](Instruction &instruction) {
    if (uses_group_feature(instruction) ||
        (is_volatile_access(instruction) && !isa<LoadInst>(instruction)))
      return true;
    // Only an explicit atomic can be limited to a group.
    const auto *call = dyn_cast<CallBase>(&instruction);
    return synchronizes(instruction) && !(call && builtin_kind(*call) == BuiltinKind::atomic &&
                                          !builtin_name(*call).ends_with("_explicit"));
  };
  return any_of(instructions(stage), may_signal) || find_wait(stage);
}

std::string location_of(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  if (!location)
    return "";
  // Merged instructions have no line of their own.
  const unsigned line =
      location->getLine() ? location->getLine() : location->getScope()->getSubprogram()->getLine();
  return (location->getFilename() + ":" + Twine(line)).str();
}

} // namespace kweld::passes
