#include "passes/passes.h"

#include "passes/analysis/effects.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"
#include "passes/images/calls.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Each launch has scalars of its own, but shares its ids and buffers with the others.
bool is_shared_between_stages(Instruction &instruction) {
  if (const auto use = symbol_of(&instruction))
    return is_contained({Symbol::item, Symbol::local_id, Symbol::group_id}, use->symbol);
  return any_of(touches_of(instruction),
                [](const Touch &touch) { return touch.reads && !touch.memories.empty(); });
}

SetVector<Value *> computed_from_shared_values(Function &function) {
  SetVector<Value *> found;
  for (Instruction &instruction : instructions(function))
    if (is_shared_between_stages(instruction))
      found.insert(&instruction);
  for (std::size_t next = 0; next < found.size(); ++next)
    for (User *user : found[next]->users()) {
      found.insert(user);
      for (const Touch &touch : touches_of(*cast<Instruction>(user)))
        if (Value *array = getUnderlyingObject(*touch.pointer);
            touch.writes && isa<AllocaInst>(array))
          found.insert(array);
    }
  return found;
}

bool converts_float_to_integer(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call)
    return isa<FPToSIInst, FPToUIInst>(instruction);
  const StringRef name = builtin_name(*call);
  return name.starts_with("convert_") && !name.contains("_sat") &&
         call->getType()->isIntOrIntVectorTy() &&
         call->getArgOperand(0)->getType()->isFPOrFPVectorTy();
}

/// The operand that may have a value for which LLVM defines no result.
Use *risky_operand(Instruction &instruction) {
  const DataLayout &layout = instruction.getDataLayout();
  if (instruction.isIntDivRem())
    return isKnownNonZero(instruction.getOperand(1), layout) ? nullptr
                                                             : &instruction.getOperandUse(1);
  if (!converts_float_to_integer(instruction))
    return nullptr;
  const Constant *result = ConstantFoldInstruction(&instruction, layout);
  return result && isGuaranteedNotToBePoison(result) ? nullptr : &instruction.getOperandUse(0);
}

/// The constant by which the value was masked, if any.
std::optional<APInt> mask_of(Value *value) {
  using namespace PatternMatch;
  const APInt *mask = nullptr;
  if (match(value, m_c_And(m_Value(), m_APInt(mask))))
    return *mask;
  CallBase *call = nullptr;
  if (auto *bits = dyn_cast<BitCastInst>(value))
    call = dyn_cast<CallBase>(bits->getOperand(0));
  if (call && builtin_name(*call) == "fabs")
    return APInt::getSignedMaxValue(value->getType()->getScalarSizeInBits());
  return std::nullopt;
}

/// Whether it takes fixed bits from one value, and the rest from another.
bool merges_bits(Instruction &instruction) {
  if (instruction.getNumOperands() < 2 || isa<Constant>(instruction.getOperand(0)) ||
      isa<Constant>(instruction.getOperand(1)))
    return false;
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return builtin_name(*call) == "copysign" ||
           (builtin_name(*call) == "bitselect" && isa<Constant>(call->getArgOperand(2)));
  if (!is_contained({Instruction::Or, Instruction::Xor, Instruction::Add}, instruction.getOpcode()))
    return false;
  const auto left = mask_of(instruction.getOperand(0));
  return left && mask_of(instruction.getOperand(1)) == ~*left;
}

void hide(Use &operand, Instruction *before, std::uint32_t zero_formula,
          Instruction::BinaryOps operation = Instruction::Xor) {
  IRBuilder<> builder(before);
  Type *type = operand->getType();
  Value *zero = builder.CreateTrunc(emit(builder, Symbol::formula, zero_formula),
                                    builder.getIntNTy(type->getScalarSizeInBits()));
  if (type->isVectorTy())
    zero = builder.CreateVectorSplat(lanes_of(type), zero);
  Value *bits =
      builder.CreateBinOp(operation, builder.CreateBitCast(operand, zero->getType()), zero);
  operand.set(builder.CreateBitCast(bits, type));
}

bool is_float(const Value *value) { return value->getType()->isFPOrFPVectorTy(); }

/// Between a float and its bits. A scalar argument comes from no other stage.
bool puns_float(const Instruction &instruction) {
  return isa<BitCastInst>(instruction) && !symbol_of(instruction.getOperand(0)) &&
         is_float(&instruction) != is_float(instruction.getOperand(0));
}

/// Another stage's floats come and go through buffers, perhaps as integers. Two XORs would cancel.
void fence_fast_math(Function &function, std::uint32_t zero_formula) {
  const auto reaches_buffer = [](Instruction &instruction) {
    return any_of(touches_of(instruction),
                  [](const Touch &touch) { return !touch.memories.empty(); });
  };
  if (none_of(instructions(function), has_fast_math_flags))
    return;
  // A copy of a struct becomes loads only later, so such a stage gives up its freedom instead.
  if (any_of(instructions(function), [&](Instruction &each) {
        return isa<MemTransferInst>(each) && reaches_buffer(each);
      })) {
    for (Instruction &instruction : instructions(function))
      if (has_fast_math_flags(instruction))
        instruction.copyFastMathFlags(FastMathFlags());
    return;
  }
  for (Instruction *instruction :
       SmallVector<Instruction *>(make_pointer_range(instructions(function)))) {
    const bool is_image_call = ImageCall::of(instruction).has_value();
    if (puns_float(*instruction) ||
        ((isa<StoreInst>(instruction) || is_image_call) && is_float(instruction->getOperand(0)) &&
         reaches_buffer(*instruction))) {
      hide(instruction->getOperandUse(0), instruction, zero_formula, Instruction::Or);
    } else if ((isa<LoadInst>(instruction) || is_image_call) && is_float(instruction) &&
               reaches_buffer(*instruction)) {
      for (Use *use : SmallVector<Use *>(make_pointer_range(instruction->uses())))
        hide(*use, instruction->getNextNode(), zero_formula, Instruction::Or);
    }
  }
}

} // namespace

void hide_operands(Function &function) {
  const std::vector<Directive> zero = take(function, "kweld.hidden");
  if (zero.empty())
    return;
  const auto is_asked = [&](StringRef name) {
    return any_of(zero, [&](const Directive &each) { return each.name == name; });
  };
  if (is_asked("fast math"))
    fence_fast_math(function, zero[0].numbers[0]);
  const SetVector<Value *> shared = computed_from_shared_values(function);
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block) {
      if (Use *operand = risky_operand(instruction);
          operand && (isa<Constant>(operand->get()) || shared.contains(*operand)))
        hide(*operand, &instruction, zero[0].numbers[0]);
      // A scalar that was compiled in may reach an operand through other arithmetic.
      else if (Constant *folded = ConstantFoldInstruction(&instruction, function.getDataLayout()))
        instruction.replaceAllUsesWith(folded);
    }
  if (is_asked("merges"))
    for (Instruction &instruction : instructions(function))
      if (merges_bits(instruction))
        for (Use *use : SmallVector<Use *>(make_pointer_range(instruction.uses())))
          hide(*use, instruction.getNextNode(), zero[0].numbers[0]);
}

} // namespace kweld::passes
