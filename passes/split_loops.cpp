#include "passes/passes.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <set>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::size_t most_ranges = 4;
constexpr std::size_t most_copied_instructions = 1000;
constexpr unsigned most_trips = 1024;

/// A comparison or a switch, whose first operand is known in each iteration.
struct CounterTest {
  Instruction *test;
  APInt start;
  APInt step;

  [[nodiscard]] ConstantInt *operand_in(unsigned iteration) const {
    return ConstantInt::get(test->getContext(), start + step * iteration);
  }

  [[nodiscard]] unsigned outcome_in(unsigned iteration) const {
    if (auto *choice = dyn_cast<SwitchInst>(test))
      return choice->findCaseValue(operand_in(iteration))->getSuccessorIndex();
    return ICmpInst::compare(operand_in(iteration)->getValue(),
                             cast<ConstantInt>(test->getOperand(1))->getValue(),
                             cast<ICmpInst>(test)->getPredicate());
  }
};

struct Split {
  Loop *loop;
  ICmpInst *exit;
  std::vector<CounterTest> tests;
  /// The iterations before which a range ends.
  std::set<unsigned> ends;
};

std::optional<Split> split_of(Loop &loop, ScalarEvolution &evolution) {
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  Split split{&loop, loop.getLatchCmpInst(), {}, {trips}};
  const PHINode *counter = loop.getCanonicalInductionVariable();
  if (!loop.isInnermost() || !counter || !hasSingleElement(loop.getHeader()->phis()) ||
      !split.exit || !loop.getLoopPreheader() || loop.getExitingBlock() != loop.getLoopLatch() ||
      split.exit->getPredicate() != ICmpInst::ICMP_SLT || !split.exit->hasOneUse() ||
      split.exit->getOperand(0) != counter->getIncomingValueForBlock(loop.getLoopLatch()) ||
      loop.getLoopLatch()->getTerminator()->getSuccessor(0) != loop.getHeader() || trips == 0 ||
      trips > most_trips || !findDefsUsedOutsideOfLoop(&loop).empty())
    return std::nullopt;
  std::size_t instructions = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &each : *block) {
      ++instructions;
      const bool is_test = isa<SwitchInst>(each) || (isa<ICmpInst>(each) && &each != split.exit &&
                                                     isa<ConstantInt>(each.getOperand(1)));
      const auto *moving = is_test && each.getOperand(0)->getType()->isIntegerTy()
                               ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(each.getOperand(0)))
                               : nullptr;
      if (moving && moving->getLoop() == &loop && moving->isAffine() &&
          all_of(moving->operands(), IsaPred<SCEVConstant>))
        split.tests.push_back({&each, cast<SCEVConstant>(moving->getOperand(0))->getAPInt(),
                               cast<SCEVConstant>(moving->getOperand(1))->getAPInt()});
    }
  for (const CounterTest &test : split.tests)
    for (unsigned iteration = 1; iteration < trips; ++iteration)
      if (test.outcome_in(iteration) != test.outcome_in(iteration - 1))
        split.ends.insert(iteration);
  const std::size_t ranges = split.ends.size();
  if (ranges == 1 || ranges > most_ranges || (ranges - 1) * instructions > most_copied_instructions)
    return std::nullopt;
  return split;
}

/// Puts a copy before the loop for each range but the last, which stays its own.
void carry_out(const Split &split) {
  BasicBlock *header = split.loop->getHeader();
  PHINode &counter = *header->phis().begin();
  const int entering = counter.getBasicBlockIndex(split.loop->getLoopLatch()) == 0 ? 1 : 0;
  unsigned first = 0;
  for (const unsigned end : split.ends) {
    ValueToValueMapTy copies;
    const auto own = [&](Instruction *original) {
      return copies.empty() ? original : cast<Instruction>(copies[original]);
    };
    if (end != *split.ends.rbegin()) {
      SmallVector<BasicBlock *> blocks;
      for (BasicBlock *block : split.loop->blocks())
        copies[block] =
            blocks.emplace_back(CloneBasicBlock(block, copies, "", header->getParent()));
      remapInstructionsInBlocks(blocks, copies);
      counter.getIncomingBlock(entering)->getTerminator()->replaceSuccessorWith(header, blocks[0]);
      Instruction *back = own(split.exit->user_back());
      back->setSuccessor(1, header);
      own(split.exit)->setOperand(1, ConstantInt::get(counter.getType(), end));
      counter.setIncomingBlock(entering, back->getParent());
      counter.setIncomingValue(entering, ConstantInt::get(counter.getType(), end));
    }
    for (const CounterTest &test : split.tests)
      own(test.test)->setOperand(0, test.operand_in(first));
    first = end;
  }
}

} // namespace

void split_loops(Function &function, FunctionAnalysisManager &analyses) {
  std::vector<Split> splits;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (auto split = split_of(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function)))
      splits.push_back(std::move(*split));
  for_each(splits, carry_out);
}

} // namespace kweld::passes
