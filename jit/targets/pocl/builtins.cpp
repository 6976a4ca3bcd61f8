#include "jit/targets/pocl/quirks.h"

#include "jit/ir/modules.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// Lets an intrinsic reach the driver's LLVM as it is. The translator would make it a built-in, but
/// reads a function that is named `spirv.llvm_NAME` as `llvm.NAME`.
void wrap_for_translator(llvm::CallInst &call) {
  llvm::Function *meant = call.getCalledFunction();
  std::string name = meant->getName().str();
  std::ranges::replace(name, '.', '_');
  llvm::IRBuilder<> builder(&call);
  llvm::CallInst *wrapped = passes::call_pure_builtin(builder, "spirv." + name, call.getType(),
                                                      llvm::SmallVector<Value *>(call.args()));
  if (llvm::Function *wrapper = wrapped->getCalledFunction(); wrapper->isDeclaration()) {
    llvm::IRBuilder<> body(llvm::BasicBlock::Create(call.getContext(), "", wrapper));
    const llvm::SmallVector<Value *> parameters(llvm::make_pointer_range(wrapper->args()));
    body.CreateRet(body.CreateCall(meant, parameters));
  }
  passes::replace_and_erase(&call, wrapped);
}

intrinsic::ID rounding_of(llvm::StringRef name) {
  return llvm::StringSwitch<intrinsic::ID>(name)
      .Cases("floor", "rtn", intrinsic::floor)
      .Cases("ceil", "rtp", intrinsic::ceil)
      .Cases("rint", "rte", intrinsic::rint)
      .Case("trunc", intrinsic::trunc)
      .Case("round", intrinsic::round)
      .Default(intrinsic::not_intrinsic);
}

Value *spell_out_fraction(llvm::IRBuilder<> &builder, llvm::CallInst &call) {
  Value *x = call.getArgOperand(0);
  llvm::Type *type = x->getType();
  Value *whole = builder.CreateUnaryIntrinsic(intrinsic::floor, x);
  builder.CreateStore(whole, call.getArgOperand(1));
  llvm::APFloat below_one(type->getScalarType()->getFltSemantics(), 1);
  below_one.next(true);
  Value *most = llvm::ConstantFP::get(type, below_one);
  Value *rest = builder.CreateFSub(x, whole);
  rest = builder.CreateSelect(builder.CreateFCmpOGE(rest, most), most, rest);
  // Zero also for an infinity, where the difference is no number.
  return builder.CreateSelect(builder.CreateFCmpOEQ(x, whole), llvm::ConstantFP::get(type, 0),
                              rest);
}

/// PoCL's functions that round end in `small ? copysign(y, x) : x`. For AVX-512, LLVM 19 may make
/// that one masked `vpternlog` with the wrong truth table. LLVM's own rounding is as exact.
Value *round_in_hardware(llvm::IRBuilder<> &builder, llvm::CallInst &call,
                         const passes::BuiltinName &builtin) {
  Value *x = call.getArgOperand(0);
  if (builtin.name == "fract")
    return spell_out_fraction(builder, call);
  if (!builtin.name.starts_with("convert_")) {
    const intrinsic::ID id = rounding_of(builtin.name);
    return id == intrinsic::not_intrinsic ? nullptr : builder.CreateUnaryIntrinsic(id, x);
  }
  const auto [conversion, mode] = builtin.name.rsplit('_');
  if (rounding_of(mode) == intrinsic::not_intrinsic || !call.getType()->isIntOrIntVectorTy())
    return nullptr;
  return passes::call_pure_builtin(builder, passes::mangle_builtin(conversion, builtin.parameters),
                                   call.getType(),
                                   builder.CreateUnaryIntrinsic(rounding_of(mode), x));
}

Value *replacement_for(llvm::CallInst &call, const Device &device) {
  llvm::IRBuilder<> builder(&call);
  const passes::BuiltinName builtin = passes::builtin_of(call);
  if (builtin.parameters.empty() || !call.getCalledFunction()->isDeclaration() ||
      call.arg_empty() || !call.getArgOperand(0)->getType()->isFPOrFPVectorTy())
    return nullptr;
  // A processor with FMA also has instructions that round.
  const bool rounds = device.kind == DeviceKind::cpu && device.contracts_multiply_add;
  return rounds && builtin.type != 'H' ? round_in_hardware(builder, call, builtin) : nullptr;
}

} // namespace

void lower_builtins_for_pocl(llvm::Module &module, const Device &device) {
  for (llvm::CallInst *call : calls_in(module))
    if (Value *replacement = replacement_for(*call, device))
      passes::replace_and_erase(call, replacement);
  if (device.written_format() != CodeFormat::spirv)
    return;
  // The arithmetic was pinned, but for the products that only the driver can tell to be constant.
  for (llvm::CallInst *call : calls_in(module))
    if (llvm::is_contained({intrinsic::fmuladd, intrinsic::floor, intrinsic::ceil, intrinsic::rint,
                            intrinsic::trunc, intrinsic::round},
                           call->getIntrinsicID()))
      wrap_for_translator(*call);
}

} // namespace kweld::jit
