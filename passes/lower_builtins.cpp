#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// `vload*(index, pointer)` or `vstore*(data, index, pointer)`.
struct VectorAccess {
  explicit VectorAccess(CallInst &call)
      : stores(call.arg_size() == 3), data(stores ? call.getArgOperand(0) : &call),
        index(call.getArgOperand(call.arg_size() - 2)),
        pointer(call.getArgOperand(call.arg_size() - 1)) {}

  Value *address(IRBuilderBase &builder, Type *element, unsigned step) const {
    Value *wide = builder.CreateSExt(index, builder.getInt64Ty());
    return builder.CreateGEP(element, pointer, builder.CreateMul(wide, builder.getInt64(step)));
  }

  bool stores;
  Value *data;
  Value *index;
  Value *pointer;
};

void lower_vector_access(CallInst &call) {
  IRBuilder<> builder(&call);
  const VectorAccess access(call);
  Type *type = access.data->getType();
  Value *address = access.address(builder, type->getScalarType(), lanes_of(type));
  const Align alignment(type->getScalarSizeInBits() / 8);
  if (access.stores)
    builder.CreateAlignedStore(access.data, address, alignment);
  else
    call.replaceAllUsesWith(builder.CreateAlignedLoad(type, address, alignment));
  call.eraseFromParent();
}

/// The conversion stays the driver's own, so that it rounds as before, but works on a private copy.
void lower_half_access(CallInst &call) {
  const VectorAccess access(call);
  const unsigned space = access.pointer->getType()->getPointerAddressSpace();
  if (space == private_space || space == local_space)
    return;
  IRBuilder<> builder(&*call.getFunction()->getEntryBlock().begin());
  const unsigned lanes = lanes_of(access.data->getType());
  Type *bits = lanes == 1 ? cast<Type>(builder.getInt16Ty())
                          : FixedVectorType::get(builder.getInt16Ty(), lanes);
  AllocaInst *copy = builder.CreateAlloca(bits);
  copy->setMetadata("kweld.temporary", MDNode::get(call.getContext(), {}));

  builder.SetInsertPoint(&call);
  const bool aligned = builtin_name(call).contains("a_half");
  const unsigned step = aligned ? PowerOf2Ceil(lanes) : lanes;
  const Align alignment(aligned ? 2 * step : 2);
  Value *address = access.address(builder, builder.getInt16Ty(), step);
  if (!access.stores)
    builder.CreateStore(builder.CreateAlignedLoad(bits, address, alignment), copy);

  std::string name = call.getCalledFunction()->getName().str();
  const std::string qualifier = "U3AS" + std::to_string(space);
  if (const auto at = name.find(qualifier); space != generic_space && at != std::string::npos)
    name.erase(at, qualifier.size());
  SmallVector<Value *, 3> arguments(drop_end(call.args(), 2));
  arguments.push_back(Constant::getNullValue(access.index->getType()));
  arguments.push_back(
      space == generic_space ? builder.CreateAddrSpaceCast(copy, access.pointer->getType()) : copy);
  CallInst *conversion = call_builtin(builder, name, call.getType(), arguments);
  if (access.stores)
    builder.CreateAlignedStore(builder.CreateLoad(bits, copy), address, alignment);
  replace_and_erase(&call, conversion);
}

void lower_integer_extremum(CallInst &call) {
  IRBuilder<> builder(&call);
  const bool is_signed = builtin_of(call).is_signed();
  const auto smaller = is_signed ? Intrinsic::smin : Intrinsic::umin;
  const auto larger = is_signed ? Intrinsic::smax : Intrinsic::umax;
  Value *result = builder.CreateBinaryIntrinsic(builtin_name(call) == "min" ? smaller : larger,
                                                call.getArgOperand(0), call.getArgOperand(1));
  if (builtin_name(call) == "clamp")
    result = builder.CreateBinaryIntrinsic(smaller, result, call.getArgOperand(2));
  replace_and_erase(&call, result);
}

void lower_call(CallInst &call) {
  const StringRef name = builtin_name(call);
  if ((name == "prefetch" && builtin_kind(call) == BuiltinKind::pure) ||
      (name == "__translate_sampler_initializer" && call.use_empty()) ||
      isa<NoAliasScopeDeclInst, AssumeInst>(call) || call.isLifetimeStartOrEnd())
    call.eraseFromParent();
  else if (builtin_kind(call) != BuiltinKind::pure)
    return;
  else if (name.starts_with("vload") || name.starts_with("vstore"))
    name.contains("half") ? lower_half_access(call) : lower_vector_access(call);
  else if ((name == "min" || name == "max" || name == "clamp") && call.getType()->isIntegerTy())
    lower_integer_extremum(call);
}

/// Front ends differ in what they say of built-ins, and LLVM fears the worst of a bare one.
void describe_effects(CallInst &call) {
  Function *callee = call.getCalledFunction();
  if (builtin_of(call).parameters.empty() || builtin_kind(call) != BuiltinKind::pure)
    return;
  const bool has_pointer =
      any_of(call.args(), [](Use &use) { return use->getType()->isPointerTy(); });
  const auto access = effects_of(call).only_reads ? ModRefInfo::Ref : ModRefInfo::ModRef;
  callee->setMemoryEffects(has_pointer ? MemoryEffects::argMemOnly(access) : MemoryEffects::none());
  callee->setDoesNotThrow();
  callee->setWillReturn();
  callee->setNotConvergent();
  call.removeFnAttr(Attribute::Convergent);
}

} // namespace

void lower_builtins(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      lower_call(*call);
  for (Instruction &instruction : instructions(function)) {
    instruction.setAAMetadata(AAMDNodes());
    instruction.setMetadata(LLVMContext::MD_invariant_load, nullptr);
    if (auto *call = dyn_cast<CallInst>(&instruction))
      describe_effects(*call);
  }
  for (llvm::Argument &parameter : function.args())
    parameter.removeAttr(Attribute::NoAlias);
}

} // namespace kweld::passes
