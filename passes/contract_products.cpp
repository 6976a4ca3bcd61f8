#include "passes/passes.h"

#include "passes/arithmetic.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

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

bool is_contractible_product(const llvm::Instruction &product) {
  return (product.getOpcode() == llvm::Instruction::FMul || is_quotient(product)) &&
         product.hasAllowContract();
}

Summand summand_of(llvm::Instruction &sum, unsigned side) {
  llvm::Value *value = sum.getOperand(side);
  bool negated = side == 1 && sum.getOpcode() == llvm::Instruction::FSub;
  for (; llvm::isa<llvm::UnaryOperator>(value); negated = !negated)
    value = llvm::cast<llvm::UnaryOperator>(value)->getOperand(0);
  auto *product = llvm::dyn_cast<llvm::Instruction>(value);
  if (product && is_contractible_product(*product) && feeds_only_sums(*product))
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
             ? call_on_floats(builder, "__kweld_divide_add", {factor, other, addend})
             : make_fma(builder, factor, other, addend);
}

bool carries_product(const llvm::PHINode &carried) {
  return llvm::any_of(carried.users(), is_contractible_sum) &&
         llvm::any_of(carried.incoming_values(), [](const llvm::Value *value) {
           const auto *product = llvm::dyn_cast<llvm::Instruction>(value);
           return product && is_contractible_product(*product);
         });
}

} // namespace

void expose_products(llvm::Function &function, llvm::FunctionAnalysisManager &analyses) {
  constexpr std::size_t most_unrolled_instructions = 7000;
  for (llvm::Loop *loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    if (!loop->isInnermost() || llvm::none_of(loop->getHeader()->phis(), carries_product) ||
        llvm::hasUnrollTransformation(loop) != llvm::TM_Unspecified)
      continue;
    std::size_t size = 0;
    for (const llvm::BasicBlock *block : loop->blocks())
      size += block->size();
    size *=
        analyses.getResult<llvm::ScalarEvolutionAnalysis>(function).getSmallConstantTripCount(loop);
    if (size != 0 && size <= most_unrolled_instructions)
      llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
  }
}

void contract_products(llvm::Function &function) {
  rewrite_arithmetic(function, contract_sum);
  forbid_contraction(function);
}

} // namespace kweld::passes
