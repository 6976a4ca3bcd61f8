#include "passes/passes.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The first iteration from which on the edge is never taken, as code before the loop.
Value *end_of_edge(const BranchInst &branch, bool is_taken, const Loop &loop,
                   ScalarEvolution &evolution) {
  const auto *test = dyn_cast<ICmpInst>(branch.getCondition());
  if (!test || !test->getOperand(0)->getType()->isIntegerTy() ||
      !is_contained({32U, 64U}, test->getOperand(0)->getType()->getIntegerBitWidth()))
    return nullptr;
  auto predicate = is_taken ? test->getPredicate() : test->getInversePredicate();
  Value *counter = test->getOperand(0);
  Value *bound = test->getOperand(1);
  if (loop.isLoopInvariant(counter)) {
    std::swap(counter, bound);
    predicate = ICmpInst::getSwappedPredicate(predicate);
  }
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(counter));
  if (!recurrence || recurrence->getLoop() != &loop || !recurrence->getStart()->isZero() ||
      !recurrence->getStepRecurrence(evolution)->isOne() || !loop.isLoopInvariant(bound) ||
      !(ICmpInst::isLT(predicate) || predicate == ICmpInst::ICMP_EQ))
    return nullptr;
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  if (predicate == ICmpInst::ICMP_EQ)
    bound = builder.CreateAdd(bound, ConstantInt::get(bound->getType(), 1));
  // The program may never have used a bound that is poison.
  return builder.CreateZExt(builder.CreateFreeze(bound), builder.getInt64Ty());
}

void shorten(Loop &loop, ScalarEvolution &evolution, const DominatorTree &dominators) {
  ICmpInst *exit = loop.getLatchCmpInst();
  PHINode *counter = loop.getCanonicalInductionVariable();
  if (!exit || !counter || !loop.getLoopPreheader() || !loop.getExitingBlock() ||
      !counter->getType()->isIntegerTy(64) || exit->getPredicate() != ICmpInst::ICMP_SLT ||
      exit->getOperand(0) != counter->getIncomingValueForBlock(loop.getLoopLatch()) ||
      !exit->hasOneUse() ||
      loop.getLoopLatch()->getTerminator()->getSuccessor(0) != loop.getHeader() ||
      evolution.getSmallConstantTripCount(&loop) == 0 || !findDefsUsedOutsideOfLoop(&loop).empty())
    return;
  BasicBlock *effects = nullptr;
  for (BasicBlock *block : loop.blocks())
    if (any_of(*block, [](Instruction &each) { return each.mayHaveSideEffects(); }))
      effects = effects ? dominators.findNearestCommonDominator(effects, block) : block;
  for (BasicBlock *block = effects; block && block != loop.getHeader();
       block = dominators[block]->getIDom()->getBlock()) {
    const BasicBlock *only = block->getSinglePredecessor();
    const auto *branch = only ? dyn_cast<BranchInst>(only->getTerminator()) : nullptr;
    if (Value *end = branch && branch->isConditional()
                         ? end_of_edge(*branch, branch->getSuccessor(0) == block, loop, evolution)
                         : nullptr) {
      IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
      exit->setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::umin, end, exit->getOperand(1)));
      return;
    }
  }
}

} // namespace

void shorten_loops(Function &function, FunctionAnalysisManager &analyses) {
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    shorten(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function),
            analyses.getResult<DominatorTreeAnalysis>(function));
}

} // namespace kweld::passes
