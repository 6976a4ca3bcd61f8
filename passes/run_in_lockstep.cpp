#include "passes/stage_passes.h"

#include "passes/analysis/divergence.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The blocks around a loop, from where all items are together to where they are again.
struct Detour {
  BasicBlock *fork;
  BasicBlock *join;
  Blocks blocks;
};

std::optional<Detour> detour_around(const Loop &loop, const DominatorTree &dominators,
                                    const PostDominatorTree &post_dominators) {
  const Divergence divergence(*loop.getHeader()->getParent());
  const DomTreeNode *fork = dominators[loop.getHeader()]->getIDom();
  while (divergence.diverges(fork->getBlock()))
    fork = fork->getIDom();
  const DomTreeNode *join = post_dominators[fork->getBlock()]->getIDom();
  while (join->getBlock() &&
         (divergence.diverges(join->getBlock()) || loop.contains(join->getBlock())))
    join = join->getIDom();
  const Loop *outer = loop.getParentLoop();
  if (!join->getBlock() || (outer && !outer->contains(fork->getBlock())))
    return std::nullopt;
  Detour detour{fork->getBlock(), join->getBlock(),
                blocks_between(*fork->getBlock(), join->getBlock())};
  // Items that came in from the side would not be together with the rest.
  const auto is_within = [&](BasicBlock *block) {
    return block == detour.fork || detour.blocks.contains(block);
  };
  const bool is_closed = all_of(detour.blocks, [&](BasicBlock *block) {
    return block != detour.fork && all_of(predecessors(block), is_within) &&
           none_of(*block, synchronizes);
  });
  return is_closed && detour.blocks.contains(loop.getHeader()) ? std::optional(detour)
                                                               : std::nullopt;
}

/// Computed from the round's number, they need no array, and neighbours' addresses stay in a row.
void count_by_rounds(const Loop &loop, Value *rounds, Instruction &before,
                     ScalarEvolution &evolution) {
  SCEVExpander expander(evolution, before.getDataLayout(), "");
  std::vector<std::tuple<PHINode *, Value *, Value *>> inductions;
  for (PHINode &phi : loop.getHeader()->phis()) {
    const auto *recurrence = evolution.isSCEVable(phi.getType())
                                 ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&phi))
                                 : nullptr;
    const auto is_at_hand = [&](const SCEV *part) {
      return expander.isSafeToExpandAt(part, &before);
    };
    if (recurrence && recurrence->getLoop() == &loop && recurrence->isAffine() &&
        all_of(recurrence->operands(), is_at_hand))
      inductions.emplace_back(&phi,
                              expander.expandCodeFor(recurrence->getStart(), nullptr, &before),
                              expander.expandCodeFor(recurrence->getOperand(1), nullptr, &before));
  }
  expander.clear();
  for (const auto &[phi, start, step] : inductions) {
    IRBuilder<> builder(&*loop.getHeader()->getFirstInsertionPt());
    Value *finished = builder.CreateSub(rounds, builder.getInt64(1));
    Value *way = builder.CreateMul(builder.CreateTrunc(finished, step->getType()), step);
    replace_and_erase(phi, start->getType()->isPointerTy() ? builder.CreatePtrAdd(start, way)
                                                           : builder.CreateAdd(start, way));
  }
}

/// Afterwards the blocks' edges may be led anywhere.
void demote_to_memory(const Detour &detour) {
  std::vector<Instruction *> values;
  for (BasicBlock *block : detour.blocks)
    for (Instruction &instruction : *block)
      if (instruction.isUsedOutsideOfBlock(block))
        values.push_back(&instruction);
  for (Instruction *value : values)
    DemoteRegToStack(*value);
  for (BasicBlock *block : concat<BasicBlock *const>(detour.blocks, ArrayRef(detour.join)))
    while (auto *phi = dyn_cast<PHINode>(&block->front()))
      DemotePHIToStack(phi);
}

} // namespace

bool run_in_lockstep(Function &stage, const Loop &loop, FunctionAnalysisManager &analyses) {
  const auto detour = detour_around(loop, analyses.getResult<DominatorTreeAnalysis>(stage),
                                    analyses.getResult<PostDominatorTreeAnalysis>(stage));
  if (!detour)
    return false;
  for (Instruction &instruction : make_early_inc_range(instructions(stage)))
    if (symbol_of(&instruction) && &instruction != &stage.front().front())
      instruction.moveBefore(&stage.front().front());

  // Each item votes for the number of its next round, counted from 1, or 0 if it has none.
  LLVMContext &context = stage.getContext();
  IRBuilder<> builder(&stage.front().front());
  Value *wanted = builder.CreateAlloca(builder.getInt64Ty());
  const auto new_block = [&] { return BasicBlock::Create(context, "", &stage); };
  BasicBlock *round = new_block();
  builder.SetInsertPoint(round);
  Value *own = builder.CreateLoad(builder.getInt64Ty(), wanted);
  Value *number = call_builtin(builder, mangle_builtin("__kweld_vote", "m"), own->getType(), own);
  count_by_rounds(loop, number, *detour->fork->getTerminator(),
                  analyses.getResult<ScalarEvolutionAnalysis>(stage));
  demote_to_memory(*detour);

  BasicBlock *header = loop.getHeader();
  for (BasicBlock *block : concat<BasicBlock *const>(detour->blocks, ArrayRef(detour->fork)))
    for (BasicBlock *target : {header, detour->join}) {
      if (!is_contained(successors(block), target))
        continue;
      IRBuilder<> edge(new_block());
      block->getTerminator()->replaceSuccessorWith(target, edge.GetInsertBlock());
      edge.CreateStore(target == header && loop.contains(block)
                           ? edge.CreateAdd(number, edge.getInt64(1))
                           : edge.getInt64(target == header ? 1 : 0),
                       wanted);
      edge.CreateBr(round);
    }
  IRBuilder<> goes_on(new_block());
  IRBuilder<> ends(new_block());
  builder.CreateCondBr(builder.CreateIsNotNull(number), goes_on.GetInsertBlock(),
                       ends.GetInsertBlock());
  emit_barrier(goes_on);
  goes_on.CreateCondBr(goes_on.CreateIsNotNull(own), header, round);
  emit_barrier(ends);
  ends.CreateBr(detour->join);
  return true;
}

} // namespace kweld::passes
