#include "passes/stage_passes.h"

#include "passes/analysis/index_analysis.h"
#include "passes/builtins.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t most_rounds = 9;
constexpr std::int64_t most_unrolled_instructions = 2500;
constexpr StringLiteral exit_mark = "kweld.exit";

/// Bounds the last iteration of a loop from `max(x - r, 0)` to `min(x + r, n)`, by two operands
/// whose distance is the same for all items.
std::optional<Uniform> last_between_clamps(const Loop &loop, IndexAnalysis &indices) {
  ScalarEvolution &evolution = indices.evolution;
  const auto bounds = loop.getBounds(evolution);
  const auto *step = bounds ? dyn_cast_or_null<ConstantInt>(bounds->getStepValue()) : nullptr;
  const auto stays = bounds ? bounds->getCanonicalPredicate() : ICmpInst::BAD_ICMP_PREDICATE;
  if (!step || !step->isOne() || !bounds->getStepInst().hasNoSignedWrap() ||
      (stays != ICmpInst::ICMP_SLT && stays != ICmpInst::ICMP_SLE))
    return std::nullopt;
  FormReader reader = indices.reader_in(indices.scope_of(*loop.getLoopPreheader()));
  const SCEV *first = evolution.getSCEV(&bounds->getInitialIVValue());
  const SCEV *end = evolution.getSCEV(&bounds->getFinalIVValue());
  for (const SCEV *low : isa<SCEVSMaxExpr>(first) ? first->operands() : ArrayRef(first))
    for (const SCEV *high : isa<SCEVSMinExpr>(end) ? end->operands() : ArrayRef(end))
      if (const Affine apart = reader.exact(high, true) - reader.exact(low, true);
          apart.is_uniform() && !reader.exact(low, true).is_uniform())
        return greatest(apart.constant() - (stays == ICmpInst::ICMP_SLT ? 1 : 0), 0);
  return std::nullopt;
}

/// The iterations after the first, if the loop suits.
std::optional<std::int64_t> further_rounds(const Loop &loop, IndexAnalysis &indices, Proof &proof) {
  std::int64_t size = 0;
  bool touches_memory = false;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &each : *block) {
      if (synchronizes(each))
        return std::nullopt;
      ++size;
      touches_memory |=
          any_of(touches_of(each), [](auto &touch) { return !touch.memories.empty(); });
    }
  if (!touches_memory || !loop.isInnermost() || !canPeel(&loop))
    return std::nullopt;
  const Uniform last =
      last_between_clamps(loop, indices)
          .value_or(indices.scope_of(*loop.getHeader()).loops().back().second.high);
  const std::int64_t room =
      most_unrolled_instructions - loop.getHeader()->getParent()->getInstructionCount();
  return proof.assume_case(0 <= last && last <= std::min(most_rounds - 1, room / size))
             ? proof.fix(last)
             : std::nullopt;
}

/// Where all items take as many rounds, no test is left between them.
void decide_exits(Stage &stage, StageContext &context, Proof &proof) {
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  const Scope anywhere(stage.geometry);
  for (Instruction &each : instructions(*stage.function)) {
    auto *exit = dyn_cast<BranchInst>(&each);
    if (!exit || !exit->getMetadata(exit_mark))
      continue;
    exit->setMetadata(exit_mark, nullptr);
    if (!exit->isConditional())
      continue;
    const Affine test =
        indices.reader_in(anywhere).modular(indices.evolution.getSCEV(exit->getCondition()));
    if (const auto outcome = test.is_uniform() ? proof.fix(test.constant()) : std::nullopt)
      exit->setCondition(ConstantInt::getBool(exit->getContext(), (*outcome & 1) != 0));
  }
}

} // namespace

bool unroll_loop(Stage &stage, StageContext &context, Proof &proof) {
  Function &function = *stage.function;
  IndexAnalysis indices(function, context.analyses, context.table, stage.geometry, proof);
  for (Loop *loop : indices.loops.getLoopsInPreorder()) {
    const auto rounds = proof.attempt([&] { return further_rounds(*loop, indices, proof); });
    if (!rounds)
      continue;
    SmallVector<BasicBlock *> exiting;
    loop->getExitingBlocks(exiting);
    for (BasicBlock *block : exiting)
      block->getTerminator()->setMetadata(exit_mark, MDNode::get(function.getContext(), {}));
    formLCSSARecursively(*loop->getOutermostLoop(), indices.dominators, &indices.loops,
                         &indices.evolution);
    ValueToValueMapTy copies;
    if (*rounds > 0)
      peelLoop(loop, *rounds, &indices.loops, &indices.evolution, indices.dominators,
               &context.analyses.getResult<AssumptionAnalysis>(function), true, copies);
    breakLoopBackedge(loop, indices.dominators, indices.evolution, indices.loops, nullptr);
    context.analyses.invalidate(function, PreservedAnalyses::none());
    decide_exits(stage, context, proof);
    context.analyses.invalidate(function, PreservedAnalyses::none());
    return true;
  }
  return false;
}

} // namespace kweld::passes
