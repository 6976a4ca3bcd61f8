#include "passes/stage_passes.h"

#include "passes/analysis/index_analysis.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The operand that decides whether some loop runs, if the block ends in a choice outside all
/// loops.
Use *choice_of_loop(BasicBlock &block, const IndexAnalysis &indices) {
  Instruction *end = block.getTerminator();
  const auto leads_to_loop = [&](const BasicBlock *next) {
    return any_of(indices.loops, [&](const Loop *loop) {
      return indices.dominators.dominates(BasicBlockEdge(&block, next), loop->getHeader());
    });
  };
  const bool chooses = end->getNumSuccessors() > 1 && isa<BranchInst, SwitchInst>(end) &&
                       !indices.loops.getLoopFor(&block) &&
                       any_of(successors(&block), leads_to_loop);
  return chooses ? &end->getOperandUse(0) : nullptr;
}

/// The condition's value in the sample, if all work-items share it.
ConstantInt *fixed_value(Value *condition, Stage &stage, IndexAnalysis &indices, Proof &proof) {
  const Scope anywhere(stage.geometry);
  return proof.attempt([&]() -> ConstantInt * {
    const Affine form =
        indices.reader_in(anywhere).exact(indices.evolution.getSCEV(condition), false);
    const auto value = form.is_uniform() ? proof.fix(form.constant()) : std::nullopt;
    return value ? ConstantInt::get(cast<IntegerType>(condition->getType()), *value) : nullptr;
  });
}

BasicBlock *successor_for(Instruction &end, const ConstantInt &value) {
  if (auto *choice = dyn_cast<SwitchInst>(&end))
    return choice->findCaseValue(&value)->getCaseSuccessor();
  return end.getSuccessor(value.isZero() ? 1 : 0);
}

} // namespace

std::optional<Stage> settle_branches(const Stage &stage, StageContext &context, Proof &proof) {
  if (context.analyses.getResult<LoopAnalysis>(*stage.function).empty())
    return std::nullopt;
  Stage settled{clone_stage(*stage.function), stage.geometry};
  IndexAnalysis indices(*settled.function, context.analyses, context.table, settled.geometry,
                        proof);

  // Only branches that the sample reaches, so that the others cost no guard.
  std::vector<std::pair<Use *, ConstantInt *>> choices;
  SetVector<BasicBlock *> reached;
  reached.insert(&settled.function->getEntryBlock());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    BasicBlock &block = *reached[next];
    Use *condition = choice_of_loop(block, indices);
    if (ConstantInt *value =
            condition ? fixed_value(*condition, settled, indices, proof) : nullptr) {
      choices.emplace_back(condition, value);
      reached.insert(successor_for(*block.getTerminator(), *value));
    } else {
      reached.insert(succ_begin(&block), succ_end(&block));
    }
  }
  for (const auto &[condition, value] : choices)
    condition->set(value);
  return choices.empty() ? std::nullopt : std::optional(std::move(settled));
}

} // namespace kweld::passes
