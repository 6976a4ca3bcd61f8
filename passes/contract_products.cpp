#include "passes/contract_products.h"

#include "passes/arithmetic.h"

namespace kweld::passes {
namespace {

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
struct Summand {
  llvm::Instruction *product = nullptr;
  bool negated = false;
};

bool is_quotient(const llvm::Value &value) { return calls_builtin(value, "_Z11half_divide"); }

Summand summand_of(llvm::Instruction &sum, unsigned side) {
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
  const Summand left = summand_of(sum, 0);
  const Summand right = summand_of(sum, 1);
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  const bool takes_right =
      right.product && (!left.product || is_preferred(*right.product, *left.product, subtracts));
  const Summand term = takes_right ? right : left;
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

} // namespace

void ContractProductsPass::contract(llvm::Function &function) {
  rewrite_arithmetic(function, contract_sum);
  forbid_contraction(function);
}

llvm::PreservedAnalyses ContractProductsPass::run(llvm::Function &function,
                                                  llvm::FunctionAnalysisManager &) {
  contract(function);
  return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
}

} // namespace kweld::passes
