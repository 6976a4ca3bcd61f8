#include "passes/stage_passes.h"

#include "passes/analysis/index_analysis.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The last block that runs before every effect of the stage.
BasicBlock *block_above_effects(Function &function, DominatorTree &dominators) {
  BasicBlock *common = nullptr;
  for (Instruction &instruction : instructions(function))
    if (has_outside_effect(instruction)) {
      BasicBlock *block = instruction.getParent();
      common = common ? dominators.findNearestCommonDominator(common, block) : block;
    }
  return common;
}

bool is_upper_bound(const Affine &fact) {
  return fact.terms.size() == 1 && fact.only_items() && fact.terms[0].scale.is_constant() &&
         fact.terms[0].scale.as_constant() < 0 && fact.constant().is_defined();
}

} // namespace

bool trim_range(Stage &stage, StageContext &context, Proof &proof) {
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  const BasicBlock *block = block_above_effects(*stage.function, indices.dominators);
  if (!block)
    return false;

  const Scope anywhere(stage.geometry);
  Box extent = stage.geometry.extent;
  std::vector<Outcome> settled;
  for (const Outcome &test : indices.outcomes_before(*block))
    proof.attempt([&] {
      const auto facts = indices.reader_in(anywhere).facts(*test.comparison, test.is_true);
      if (!facts || !all_of(*facts, is_upper_bound))
        return false;
      for (const Affine &fact : *facts) {
        const Uniform step = 0 - fact.terms[0].scale;
        Uniform &own = extent[fact.terms[0].atom.dimension];
        own = least(own, greatest((fact + Affine::of(step)).constant(), 0) / step);
      }
      settled.push_back(test);
      return true;
    });

  for (const Outcome &test : settled)
    test.comparison->replaceAllUsesWith(
        ConstantInt::getBool(test.comparison->getType(), test.is_true));
  stage.geometry.extent = extent;
  return !settled.empty();
}

} // namespace kweld::passes
