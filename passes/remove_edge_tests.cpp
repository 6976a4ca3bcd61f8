#include "passes/stage_passes.h"

#include "passes/analysis/form_reader.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Decides comparisons that move with the item, for all of a stage's items at once.
class EdgeTests {
public:
  EdgeTests(Stage &stage, unsigned dimensions, StageContext &context, Proof &proof)
      : stage_(stage), dimensions_(dimensions), proof_(proof), table_(context.table),
        anywhere_(stage.geometry),
        evolution_(context.analyses.getResult<ScalarEvolutionAnalysis>(*stage.function)) {}

  void remove() {
    for (Instruction &instruction : make_early_inc_range(instructions(*stage_.function)))
      if (Value *outcome = constant_outcome(instruction)) {
        evolution_.forgetValue(&instruction);
        replace_and_erase(&instruction, outcome);
      }
  }

private:
  Value *constant_outcome(Instruction &instruction) {
    if (!instruction.getType()->isIntegerTy() || instruction.getNumOperands() < 2)
      return nullptr;
    Value *left = instruction.getOperand(0);
    Value *right = instruction.getOperand(1);
    if (const auto *test = dyn_cast<ICmpInst>(&instruction)) {
      if (always(test->getPredicate(), left, right))
        return ConstantInt::getTrue(test->getType());
      return always(test->getInversePredicate(), left, right)
                 ? ConstantInt::getFalse(test->getType())
                 : nullptr;
    }
    if (const auto *clamp = dyn_cast<MinMaxIntrinsic>(&instruction)) {
      const auto wins = ICmpInst::getNonStrictPredicate(clamp->getPredicate());
      if (always(wins, left, right))
        return left;
      return always(wins, right, left) ? right : nullptr;
    }
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const bool subtracts = call && call->getIntrinsicID() == Intrinsic::usub_sat &&
                           always(ICmpInst::ICMP_UGE, left, right);
    return subtracts ? IRBuilder<>(&instruction).CreateSub(left, right) : nullptr;
  }

  bool always(ICmpInst::Predicate predicate, Value *left, Value *right) {
    if (!left->getType()->isIntegerTy() || left->getType()->getIntegerBitWidth() > 64)
      return false;
    if (ICmpInst::isEquality(predicate))
      return predicate == ICmpInst::ICMP_NE &&
             (always(ICmpInst::ICMP_SLT, left, right) || always(ICmpInst::ICMP_SGT, left, right));
    if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
      std::swap(left, right);
    return proof_.attempt([&] {
      FormReader reader(evolution_, table_, stage_.geometry, anywhere_, proof_);
      const bool is_signed = ICmpInst::isSigned(predicate);
      const Affine margin = reader.exact(evolution_.getSCEV(right), is_signed) -
                            reader.exact(evolution_.getSCEV(left), is_signed);
      const int needed = ICmpInst::isStrictPredicate(predicate) ? 1 : 0;
      return margin.only_items() &&
             any_of(margin.terms,
                    [&](const Term &term) { return term.atom.dimension < dimensions_; }) &&
             proof_.assume(needed <= margin.interval().low);
    });
  }

  Stage &stage_;
  unsigned dimensions_;
  Proof &proof_;
  FormulaTable &table_;
  Scope anywhere_;
  ScalarEvolution &evolution_;
};

} // namespace

void remove_edge_tests(Stage &stage, unsigned dimensions, StageContext &context, Proof &proof) {
  EdgeTests(stage, dimensions, context, proof).remove();
}

} // namespace kweld::passes
