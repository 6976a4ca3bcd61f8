#include "jit/targets/nvidia/ptx.h"

#include "jit/ir/modules.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit {
namespace {

constexpr const char *source_prelude = R"(#define __kweld_recip(x) (1.0f / (x))
#define __kweld_divide_add(x, y, z) ((x) / (y) + (z))
float __kweld_add_float(float x, float y) {
  float sum;
  __asm("add.rn.f32 %0, %1, %2;" : "=f"(sum) : "f"(x), "f"(y));
  return sum;
}
)";

bool may_end_in_product(const llvm::Value *value) {
  if (llvm::isa<llvm::UnaryOperator, llvm::ExtractElementInst>(value))
    return may_end_in_product(llvm::cast<llvm::User>(value)->getOperand(0));
  return llvm::isa<llvm::CallInst>(value) && !llvm::isa<llvm::IntrinsicInst>(value);
}

llvm::Value *rounded_sum(llvm::Instruction &sum, llvm::IRBuilder<> &builder) {
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) ||
      !sum.getType()->getScalarType()->isFloatTy() ||
      llvm::none_of(sum.operand_values(), may_end_in_product))
    return nullptr;
  llvm::Value *left = sum.getOperand(0);
  llvm::Value *right = subtracts ? builder.CreateFNeg(sum.getOperand(1)) : sum.getOperand(1);
  if (!sum.getType()->isVectorTy())
    return passes::call_on_floats(builder, "__kweld_add_float", {left, right});
  llvm::Value *lanes = left;
  for (unsigned i = 0; i < passes::lanes_of(sum.getType()); ++i)
    lanes = builder.CreateInsertElement(
        lanes,
        passes::call_on_floats(
            builder, "__kweld_add_float",
            {builder.CreateExtractElement(left, i), builder.CreateExtractElement(right, i)}),
        i);
  return lanes;
}

} // namespace

std::string pin_sums_for_source(llvm::Module &module) {
  for (llvm::Function &function : module)
    if (is_kernel(function) && !module.getModuleFlag(relaxed_math_flag))
      passes::rewrite_arithmetic(function, rounded_sum);
  return source_prelude;
}

} // namespace kweld::jit
