#include "passes/passes.h"

#include "passes/analysis/constancy.h"
#include "passes/arithmetic.h"
#include "passes/delegated_sums.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {
namespace {

namespace pattern = llvm::PatternMatch;

/// The approximations are the built-ins that NVIDIA compiles to the same instructions.
llvm::Value *approximate_division(llvm::IRBuilder<> &builder, llvm::Value *dividend,
                                  llvm::Value *divisor) {
  if (const auto *constant = llvm::dyn_cast<llvm::Constant>(divisor);
      constant && constant->hasExactInverseFP())
    return builder.CreateFMul(
        dividend, builder.CreateFDiv(llvm::ConstantFP::get(divisor->getType(), 1), divisor));
  if (!pattern::match(dividend, pattern::m_FPOne()))
    return call_on_floats(builder, "half_divide", {dividend, divisor});
  if (calls_builtin(*divisor, "_Z11native_sqrtf"))
    return call_on_floats(builder, "native_rsqrt",
                          llvm::cast<llvm::CallInst>(divisor)->getArgOperand(0));
  return call_on_floats(builder, "__kweld_recip", divisor);
}

/// Clang marks the divisions and roots that need not be correctly rounded.
llvm::Value *approximate(llvm::Instruction &instruction, llvm::IRBuilder<> &builder) {
  if (!instruction.hasMetadata(llvm::LLVMContext::MD_fpmath) ||
      !instruction.getType()->getScalarType()->isFloatTy())
    return nullptr;
  llvm::Value *first = instruction.getOperand(0);
  if (instruction.getOpcode() == llvm::Instruction::FDiv)
    return approximate_division(builder, first, instruction.getOperand(1));
  if (!calls_builtin(instruction, "_Z4sqrt"))
    return nullptr;
  if (llvm::isa<llvm::Constant>(first))
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, first);
  return call_on_floats(builder, "native_sqrt", first);
}

/// LLVM folds a product of constants, and so rounds it. NVIDIA's compiler does not.
void pin_multiply_adds(llvm::Function &function, bool contracts, bool folds) {
  const Constancy constancy(function);
  // Decided first: a replacement has no place in the analysis.
  llvm::DenseMap<const llvm::Value *, Known> products;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (pattern::match(&instruction, pattern::m_Intrinsic<llvm::Intrinsic::fmuladd>()))
      products[&instruction] = folds ? std::max(constancy.of(instruction.getOperand(0)),
                                                constancy.of(instruction.getOperand(1)))
                                     : Known::at_run_time;
  rewrite_arithmetic(
      function, [&](llvm::Instruction &instruction, llvm::IRBuilder<> &builder) -> llvm::Value * {
        const auto product = products.find(&instruction);
        if (product == products.end())
          return nullptr;
        const Known known = product->second;
        products.erase(product);
        llvm::Value *a = instruction.getOperand(0), *b = instruction.getOperand(1);
        if (contracts && known == Known::at_run_time)
          return make_fma(builder, a, b, instruction.getOperand(2));
        // Whether `sqrt(2.0f)` or `exp(2.0f)` folds depends on the driver's own library.
        if (contracts && known == Known::from_source &&
            !(llvm::isa<llvm::Constant>(a) && llvm::isa<llvm::Constant>(b)))
          return nullptr;
        return builder.CreateFAdd(builder.CreateFMul(a, b), instruction.getOperand(2));
      });
}

/// Under `FP_CONTRACT ON`, Clang has already chosen the product.
void describe_sums(llvm::Function &function) {
  rewrite_arithmetic(function, delegate_multiply_add);
  const Constancy constancy(function);
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const auto varies = [&](unsigned first) {
      return std::max(constancy.of(call->getOperand(first)),
                      constancy.of(call->getOperand(first + 1))) == Known::at_run_time;
    };
    if (const auto shape = call ? shape_of_sum(*call) : std::nullopt;
        shape && llvm::all_of(products_of(*shape), varies))
      call->addFnAttr(llvm::Attribute::get(call->getContext(), varying_products_attribute));
  }
}

} // namespace

void pin_arithmetic(llvm::Function &function, Arithmetic arithmetic) {
  rewrite_arithmetic(
      function, [&](llvm::Instruction &instruction, llvm::IRBuilder<> &builder) -> llvm::Value * {
        if (llvm::Constant *folded =
                llvm::ConstantFoldInstruction(&instruction, function.getDataLayout()))
          return folded;
        return arithmetic.approximates ? approximate(instruction, builder) : nullptr;
      });
  if (arithmetic.delegates)
    describe_sums(function);
  else
    pin_multiply_adds(function, arithmetic.contracts, !arithmetic.approximates);
  if (!arithmetic.contracts)
    forbid_contraction(function);
}

} // namespace kweld::passes
