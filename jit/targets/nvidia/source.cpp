#include "jit/targets/nvidia/ptx.h"

#include "jit/ir/modules.h"
#include "jit/targets/nvidia/builtins.h"
#include "passes/arithmetic.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit {
namespace {

using passes::call_by_lane;

bool may_end_in_product(const llvm::Value *value) {
  if (llvm::isa<llvm::UnaryOperator, llvm::ExtractElementInst>(value))
    return may_end_in_product(llvm::cast<llvm::User>(value)->getOperand(0));
  return passes::calls_builtin(*value, "_Z11half_divide") ||
         passes::calls_builtin(*value, "_Z13native_divide");
}

llvm::Value *pinned(llvm::Instruction &instruction, llvm::IRBuilder<> &builder) {
  if (!instruction.getType()->getScalarType()->isFloatTy())
    return nullptr;
  llvm::SmallVector<llvm::Value *> operands(instruction.operand_values());
  if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    operands.pop_back();
    const llvm::StringRef name = passes::builtin_name(*call);
    if (name == "sqrt" || call->getIntrinsicID() == llvm::Intrinsic::sqrt)
      return call_by_lane(builder, "__kweld_rounded_sqrt", operands);
    return name.starts_with("__kweld_") ? call_by_lane(builder, name, operands) : nullptr;
  }
  if (instruction.getOpcode() == llvm::Instruction::FDiv)
    return call_by_lane(builder, "__kweld_rounded_divide", operands);
  // Even under FP_CONTRACT OFF, the driver contracts an approximate quotient into a sum.
  const bool subtracts = instruction.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && instruction.getOpcode() != llvm::Instruction::FAdd) ||
      llvm::none_of(operands, may_end_in_product) ||
      instruction.getModule()->getModuleFlag(relaxed_math_flag))
    return nullptr;
  return call_by_lane(builder, "__kweld_rounded_add",
                      {operands[0], subtracts ? builder.CreateFNeg(operands[1]) : operands[1]});
}

} // namespace

std::string pin_for_source(llvm::Module &module) {
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      passes::rewrite_arithmetic(function, pinned);
  const bool calls_own = llvm::any_of(module, [](const llvm::Function &function) {
    return function.getName().contains("__kweld_") && !function.use_empty();
  });
  return calls_own ? std::string(ptx_own_source()) : "";
}

} // namespace kweld::jit
