#include "passes/pin_arithmetic.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {
namespace {

namespace pattern = llvm::PatternMatch;

/// Replaces each floating-point instruction for which `rewrite` returns a value, operands first.
void rewrite_arithmetic(
    llvm::Function &function,
    llvm::function_ref<llvm::Value *(llvm::Instruction &, llvm::IRBuilder<> &)> rewrite) {
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal<llvm::Function *>(&function))
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(*block)) {
      if (!instruction.getType()->isFPOrFPVectorTy())
        continue;
      llvm::IRBuilder<> builder(&instruction);
      if (llvm::isa<llvm::FPMathOperator>(instruction))
        builder.setFastMathFlags(instruction.getFastMathFlags());
      if (llvm::Value *replacement = rewrite(instruction, builder))
        replace_and_erase(&instruction, replacement);
    }
}

llvm::Value *make_fma(llvm::IRBuilder<> &builder, llvm::Value *a, llvm::Value *b, llvm::Value *c) {
  return builder.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
}

/// The approximations are the built-ins that NVIDIA compiles to the same instructions.
llvm::Value *call_approximation(llvm::IRBuilder<> &builder, llvm::StringRef name,
                                llvm::ArrayRef<llvm::Value *> operands) {
  llvm::Type *type = operands[0]->getType();
  std::string parameters = type->isVectorTy() ? "Dv" + std::to_string(lanes_of(type)) + "_f" : "f";
  for (std::size_t i = 1; i < operands.size(); ++i)
    parameters += type->isVectorTy() ? "S_" : "f";
  return call_pure_builtin(builder, mangle_builtin(name, parameters), type, operands);
}

bool calls_builtin(const llvm::Value &value, llvm::StringRef mangled_prefix) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->isDeclaration() && callee->getName().starts_with(mangled_prefix);
}

llvm::Value *approximate_division(llvm::IRBuilder<> &builder, llvm::Value *dividend,
                                  llvm::Value *divisor) {
  if (const auto *constant = llvm::dyn_cast<llvm::Constant>(divisor);
      constant && constant->hasExactInverseFP())
    return builder.CreateFMul(
        dividend, builder.CreateFDiv(llvm::ConstantFP::get(divisor->getType(), 1), divisor));
  if (!pattern::match(dividend, pattern::m_FPOne()))
    return call_approximation(builder, "half_divide", {dividend, divisor});
  if (calls_builtin(*divisor, "_Z11native_sqrtf"))
    return call_approximation(builder, "native_rsqrt",
                              llvm::cast<llvm::CallInst>(divisor)->getArgOperand(0));
  return call_approximation(builder, "__kweld_recip", divisor);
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
  return call_approximation(builder, "native_sqrt", first);
}

bool is_contractible_sum(const llvm::User *user) {
  const auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(user);
  return sum &&
         (sum->getOpcode() == llvm::Instruction::FAdd ||
          sum->getOpcode() == llvm::Instruction::FSub) &&
         sum->hasAllowContract();
}

bool feeds_only_sums(const llvm::Value &value) {
  return llvm::all_of(value.users(), [](const llvm::User *user) {
    return is_contractible_sum(user) ||
           (llvm::isa<llvm::UnaryOperator>(user) && feeds_only_sums(*user));
  });
}

/// One side of a sum: a product that can be contracted into it, perhaps negated. An approximate
/// division ends in a multiplication, so it counts as one.
struct Term {
  llvm::Instruction *product = nullptr;
  bool negated = false;
};

bool is_quotient(const llvm::Value &value) { return calls_builtin(value, "_Z11half_divide"); }

Term term_of(llvm::Instruction &sum, unsigned side) {
  llvm::Value *value = sum.getOperand(side);
  bool negated = side == 1 && sum.getOpcode() == llvm::Instruction::FSub;
  for (; llvm::isa<llvm::UnaryOperator>(value); negated = !negated)
    value = llvm::cast<llvm::UnaryOperator>(value)->getOperand(0);
  auto *product = llvm::dyn_cast<llvm::Instruction>(value);
  if (product && (product->getOpcode() == llvm::Instruction::FMul || is_quotient(*product)) &&
      product->hasAllowContract() && feeds_only_sums(*product))
    return {product, negated};
  return {};
}

/// Of two products, NVIDIA's compiler contracts the one with no other use, else the earlier one.
bool is_preferred(const llvm::Instruction &right, const llvm::Instruction &left, bool subtracted) {
  if (subtracted)
    return false;
  if (is_quotient(right) || is_quotient(left))
    return !is_quotient(right);
  if (right.hasOneUse() != left.hasOneUse())
    return right.hasOneUse();
  return right.getParent() == left.getParent() && right.comesBefore(&left);
}

llvm::Value *contract_sum(llvm::Instruction &sum, llvm::IRBuilder<> &builder) {
  if (!is_contractible_sum(&sum))
    return nullptr;
  const Term left = term_of(sum, 0);
  const Term right = term_of(sum, 1);
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  const bool takes_right =
      right.product && (!left.product || is_preferred(*right.product, *left.product, subtracts));
  const Term term = takes_right ? right : left;
  if (!term.product)
    return nullptr;
  llvm::Value *factor = term.product->getOperand(0);
  llvm::Value *addend = sum.getOperand(takes_right ? 0 : 1);
  if (term.negated)
    factor = builder.CreateFNeg(factor);
  if (subtracts && !takes_right)
    addend = builder.CreateFNeg(addend);
  llvm::Value *other = term.product->getOperand(1);
  return is_quotient(*term.product)
             ? call_approximation(builder, "__kweld_divide_add", {factor, other, addend})
             : make_fma(builder, factor, other, addend);
}

/// Kernels with other fast-math flags are fused only when the user accepts different bits.
void forbid_further_contraction(llvm::Function &function) {
  llvm::FastMathFlags only_contraction;
  only_contraction.setAllowContract();
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (llvm::isa<llvm::FPMathOperator>(instruction) &&
        !(instruction.getFastMathFlags() != only_contraction))
      instruction.setHasAllowContract(false);
}

} // namespace

void PinArithmeticPass::pin(llvm::Function &function) const {
  rewrite_arithmetic(
      function, [&](llvm::Instruction &instruction, llvm::IRBuilder<> &builder) -> llvm::Value * {
        if (llvm::Constant *folded =
                llvm::ConstantFoldInstruction(&instruction, function.getDataLayout()))
          return folded;
        llvm::Value *a = nullptr, *b = nullptr, *c = nullptr;
        if (!pattern::match(&instruction,
                            pattern::m_Intrinsic<llvm::Intrinsic::fmuladd>(
                                pattern::m_Value(a), pattern::m_Value(b), pattern::m_Value(c))))
          return approximates_ ? approximate(instruction, builder) : nullptr;
        // LLVM folds a product of constants, and so rounds it. NVIDIA's compiler does not.
        const bool folds =
            !approximates_ && llvm::isa<llvm::Constant>(a) && llvm::isa<llvm::Constant>(b);
        return contracts_ && !folds ? make_fma(builder, a, b, c)
                                    : builder.CreateFAdd(builder.CreateFMul(a, b), c);
      });
  if (contracts_)
    rewrite_arithmetic(function, contract_sum);
  forbid_further_contraction(function);
}

llvm::PreservedAnalyses PinArithmeticPass::run(llvm::Function &function,
                                               llvm::FunctionAnalysisManager &) const {
  pin(function);
  llvm::PreservedAnalyses preserved;
  preserved.preserveSet<llvm::CFGAnalyses>();
  return preserved;
}

} // namespace kweld::passes
