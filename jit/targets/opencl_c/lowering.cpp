#include "jit/targets/opencl_c/lowering.h"

#include "jit/ir/legalize.h"
#include "jit/ir/modules.h"
#include "passes/builtins.h"
#include "passes/delegated_sums.h"
#include "passes/vocabulary.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

namespace kweld::jit::opencl_c {

using namespace llvm;

namespace {

/// Each class of numbers is a range of bit patterns.
Value *expand_class_test(IntrinsicInst &call) {
  IRBuilder<> builder(&call);
  Type *type = call.getArgOperand(0)->getType();
  const fltSemantics &format = type->getScalarType()->getFltSemantics();
  const APInt sign = APInt::getSignMask(type->getScalarSizeInBits());
  const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
  const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
  const APInt zero = APInt::getZero(sign.getBitWidth());
  const std::tuple<FPClassTest, APInt, APInt> classes[] = {
      {fcPosZero, zero, zero + 1},     {fcPosSubnormal, zero + 1, normal},
      {fcPosNormal, normal, infinity}, {fcPosInf, infinity, infinity + 1},
      {fcSNan, infinity + 1, quiet},   {fcQNan, quiet, sign}};
  const std::uint64_t asked = cast<ConstantInt>(call.getArgOperand(1))->getZExtValue();
  Type *integer = call.getType()->getWithNewBitWidth(sign.getBitWidth());
  Value *bits = builder.CreateBitCast(call.getArgOperand(0), integer);
  Value *result = Constant::getNullValue(call.getType());
  for (const auto &[kind, first, end] : classes)
    for (const bool negative : {false, true})
      if (asked & (negative ? fneg(kind) : kind))
        result = builder.CreateOr(
            builder.CreateICmpULT(
                builder.CreateSub(bits, ConstantInt::get(integer, negative ? first | sign : first)),
                ConstantInt::get(integer, end - first)),
            result);
  return result;
}

/// The factors were no constants in the program, so the driver must not round their product now.
void hide_constant_product(CallInst &call, unsigned first) {
  Value *factor = call.getArgOperand(first);
  if (!isa<Constant>(factor) || !isa<Constant>(call.getArgOperand(first + 1)))
    return;
  IRBuilder<> builder(&*call.getFunction()->getEntryBlock().begin());
  Value *copy = builder.CreateAlloca(factor->getType());
  builder.SetInsertPoint(&call);
  builder.CreateStore(factor, copy, true);
  call.setArgOperand(first, builder.CreateLoad(factor->getType(), copy, true));
}

/// As a comparison and a choice, some of these crash Rusticl on llvmpipe.
void call_extreme(MinMaxIntrinsic &extreme) {
  constexpr std::array<unsigned, 4> widths{8, 16, 32, 64};
  const auto *width = find(widths, extreme.getType()->getScalarSizeInBits());
  if (width == widths.end() || extreme.getType()->isVectorTy())
    return;
  const std::string parameters(2, (extreme.isSigned() ? "csil" : "htjm")[width - widths.begin()]);
  const char *name = ICmpInst::isLT(extreme.getPredicate()) ? "min" : "max";
  IRBuilder<> builder(&extreme);
  passes::replace_and_erase(
      &extreme, passes::call_pure_builtin(builder, passes::mangle_builtin(name, parameters),
                                          extreme.getType(), {extreme.getLHS(), extreme.getRHS()}));
}

void lower_call(CallInst &call) {
  IRBuilder<> builder(&call);
  const auto shape = passes::shape_of_sum(call);
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call))
    call_extreme(*extreme);
  else if (call.getIntrinsicID() == Intrinsic::is_fpclass)
    passes::replace_and_erase(&call, expand_class_test(cast<IntrinsicInst>(call)));
  else if (Value *sum = passes::delegate_multiply_add(call, builder))
    passes::replace_and_erase(&call, sum);
  else if (shape && call.hasFnAttr(passes::varying_products_attribute))
    for (const unsigned first : products_of(*shape))
      hide_constant_product(call, first);
}

/// OpenCL C 1.2 has no generic pointers, but an overload for each address space.
void pass_named_spaces(CallInst &call) {
  for (Use &argument : call.args())
    if (argument->getType()->isPointerTy() &&
        argument->getType()->getPointerAddressSpace() == passes::generic_space)
      if (auto *conversion = dyn_cast<AddrSpaceCastInst>(argument)) {
        SmallVector<Value *> arguments(call.args());
        arguments[argument.getOperandNo()] = conversion->getPointerOperand();
        IRBuilder<> builder(&call);
        // The suffix keeps this overload's declaration apart.
        CallInst *direct = passes::call_builtin(
            builder,
            (call.getCalledFunction()->getName() + "." + Twine(conversion->getSrcAddressSpace()))
                .str(),
            call.getType(), arguments);
        passes::replace_and_erase(&call, direct);
        return pass_named_spaces(*direct);
      }
}

void spell_out_constant_addresses(Module &module) {
  const SmallVector<Constant *> variables(make_pointer_range(module.globals()));
  convertUsersOfConstantsToInstructions(variables);
}

} // namespace

Result<> lower(Module &module) {
  for (CallInst *call : calls_in(module))
    lower_call(*call);
  run_passes(module,
             "function(kweld-resolve-generic,lower-switch,fix-irreducible,infer-alignment)");
  KWELD_TRY(legalize(module, true));
  spell_out_constant_addresses(module);
  for (CallInst *call : calls_in(module))
    if (!isa<IntrinsicInst>(call))
      pass_named_spaces(*call);
  run_passes(module, "function(dce)");
  return {};
}

} // namespace kweld::jit::opencl_c
