#include "passes/passes.h"

#include "passes/analysis/constancy.h"
#include "passes/analysis/effects.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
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
  /// Of those negations, by an instruction of its own.
  bool is_behind_negation = false;
};

bool is_native_quotient(const llvm::Value &value) {
  return calls_builtin(value, "_Z13native_divide");
}

bool is_quotient(const llvm::Value &value) {
  return calls_builtin(value, "_Z11half_divide") || is_native_quotient(value);
}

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
    return {product, negated, product != sum.getOperand(side)};
  return {};
}

/// Of two products, NVIDIA's compiler contracts the one with no other use, else the earlier one.
bool is_preferred(const Summand &right_side, const Summand &left_side, bool subtracted) {
  const llvm::Instruction &right = *right_side.product;
  const llvm::Instruction &left = *left_side.product;
  if (right_side.is_behind_negation != left_side.is_behind_negation &&
      (!subtracted || left_side.is_behind_negation))
    return left_side.is_behind_negation;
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
  const bool takes_right = right.product && (!left.product || is_preferred(right, left, subtracts));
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
  if (!is_quotient(*term.product))
    return make_fma(builder, factor, other, addend);
  return call_on_floats(builder,
                        is_native_quotient(*term.product) ? "__kweld_native_divide_add"
                                                          : "__kweld_divide_add",
                        {factor, other, addend});
}

bool carries_product(const llvm::PHINode &carried) {
  return llvm::any_of(carried.users(), is_contractible_sum) &&
         llvm::any_of(carried.incoming_values(), [](const llvm::Value *value) {
           const auto *product = llvm::dyn_cast<llvm::Instruction>(value);
           return product && is_contractible_product(*product);
         });
}

bool moves_lanes(const llvm::Value *value) {
  return llvm::isa<llvm::InsertElementInst, llvm::ExtractElementInst, llvm::ShuffleVectorInst>(
      value);
}

llvm::Value *divide_by_lane(llvm::Instruction &quotient, llvm::IRBuilder<> &builder) {
  if (!is_quotient(quotient) || !quotient.getType()->isVectorTy())
    return nullptr;
  return call_by_lane(builder, builtin_name(llvm::cast<llvm::CallInst>(quotient)),
                      {quotient.getOperand(0), quotient.getOperand(1)});
}

/// The driver has no vectors, so a product may meet a sum in another lane.
void expose_lanes(llvm::Function &function, llvm::FunctionAnalysisManager &analyses) {
  if (llvm::none_of(llvm::instructions(function), [](const llvm::Instruction &each) {
        return is_contractible_product(each) && llvm::any_of(each.users(), moves_lanes);
      }))
    return;
  rewrite_arithmetic(function, divide_by_lane);
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::ScalarizerPass());
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::DCEPass());
  analyses.invalidate(function, llvm::PreservedAnalyses::none());
  passes.run(function, analyses);
}

/// Whether it is contracted depends on how far the driver unrolls a loop, or on whether it gives a
/// subtraction a negated copy of a product that has other uses.
bool is_unpredictable(const llvm::Instruction &product, const llvm::DominatorTree &dominators) {
  constexpr unsigned most_uses = 4;
  const auto is_carried = [&](const llvm::User *user) {
    const auto *carried = llvm::dyn_cast<llvm::PHINode>(user);
    return carried && dominators.dominates(carried->getParent(), product.getParent()) &&
           carries_product(*carried);
  };
  const auto subtracts_it = [&](const llvm::User *user) {
    return llvm::isa<llvm::UnaryOperator>(user) ||
           (is_contractible_sum(user) && user->getOperand(1) == &product &&
            llvm::cast<llvm::Instruction>(user)->getOpcode() == llvm::Instruction::FSub);
  };
  const bool has_constant = llvm::isa<llvm::Constant>(product.getOperand(0)) ||
                            llvm::isa<llvm::Constant>(product.getOperand(1));
  return llvm::any_of(product.users(), is_carried) ||
         (product.hasNUsesOrMore(2) && has_constant &&
          llvm::any_of(product.users(), subtracts_it)) ||
         llvm::count_if(product.users(), is_contractible_sum) > most_uses;
}

/// The driver may move a choice between products past the sum, or their multiplication past it.
bool chooses_product(const llvm::Instruction &choice) {
  const auto values =
      llvm::drop_begin(choice.operand_values(), llvm::isa<llvm::SelectInst>(choice));
  return llvm::isa<llvm::SelectInst, llvm::PHINode>(choice) &&
         llvm::all_of(values, may_be_product) && llvm::any_of(choice.users(), is_contractible_sum);
}

/// The driver may multiply each of the choices instead, if that folds for one of them.
bool scales_choice(const llvm::Instruction &product, const llvm::DominatorTree &dominators) {
  const auto is_foldable = [&](const llvm::Value *factor) {
    const auto *choice = llvm::dyn_cast<llvm::Instruction>(factor);
    return choice && choice->hasOneUse() &&
           (llvm::isa<llvm::SelectInst>(choice) ||
            (llvm::isa<llvm::PHINode>(choice) && !heads_loop(*choice->getParent(), dominators))) &&
           llvm::any_of(choice->operand_values(), llvm::IsaPred<llvm::Constant>);
  };
  return llvm::any_of(product.operand_values(), llvm::IsaPred<llvm::ConstantData>) &&
         llvm::any_of(product.operand_values(), is_foldable) && feeds_only_sums(product);
}

/// Clang contracts `c + -(a * b)` as it does `c - a * b`. The driver does so only if nothing else
/// needs that product.
bool is_also_negated_in_sum(const llvm::Instruction &product) {
  using namespace llvm::PatternMatch;
  const auto is_negated_with = [](const llvm::Value *factor, const llvm::Value *other) {
    return !llvm::isa<llvm::Constant>(factor) &&
           llvm::any_of(factor->users(), [&](const llvm::User *negation) {
             return llvm::isa<llvm::UnaryOperator>(negation) &&
                    llvm::any_of(negation->users(), [&](const llvm::User *sum) {
                      return match(sum, m_Intrinsic<llvm::Intrinsic::fma>(m_Specific(negation),
                                                                          m_Specific(other)));
                    });
           });
  };
  return is_negated_with(product.getOperand(0), product.getOperand(1)) ||
         is_negated_with(product.getOperand(1), product.getOperand(0));
}

/// Which of two products the driver takes depends on the uses that it has yet to contract.
bool has_rival_products(llvm::Instruction &sum) {
  if (!is_contractible_sum(&sum))
    return false;
  const llvm::Instruction *left = summand_of(sum, 0).product;
  const llvm::Instruction *right = summand_of(sum, 1).product;
  return left && right &&
         (left->hasNUsesOrMore(2 + (left == right)) || right->hasNUsesOrMore(2 + (left == right)));
}

} // namespace

void expose_products(llvm::Function &function, llvm::FunctionAnalysisManager &analyses) {
  expose_lanes(function, analyses);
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
  const llvm::DominatorTree dominators(function);
  for (llvm::Instruction &each : llvm::instructions(function))
    if ((is_contractible_product(each) &&
         (is_unpredictable(each, dominators) || scales_choice(each, dominators) ||
          is_also_negated_in_sum(each))) ||
        chooses_product(each) || has_rival_products(each))
      function.addFnAttr(unpredictable_attribute, location_of(each));
  rewrite_arithmetic(function, contract_sum);
  forbid_contraction(function);
}

} // namespace kweld::passes
