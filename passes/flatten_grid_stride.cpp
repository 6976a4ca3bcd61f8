#include "passes/flatten_grid_stride.h"

#include "passes/analysis/index_analysis.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The new item has this dimension until the old one is shown to be gone.
constexpr unsigned stand_in_dimension = 3;

struct GridStrideLoop {
  Loop *loop;
  /// The induction variable, in the first iteration.
  Affine first;
  Uniform count;
  /// The tests that keep items from entering the loop past its end.
  std::vector<Outcome> entry_tests;
};

/// The one outermost loop that holds all of the stage's effects.
Loop *loop_with_all_effects(Function &function, LoopInfo &loops) {
  Loop *found = nullptr;
  for (Instruction &instruction : instructions(function)) {
    // Private arrays could carry values from one iteration to the next.
    if (synchronizes(instruction) ||
        (isa<AllocaInst>(instruction) && !instruction.hasMetadata("kweld.temporary")))
      return nullptr;
    if (!has_outside_effect(instruction))
      continue;
    Loop *loop = loops.getLoopFor(instruction.getParent());
    if (!loop || (found && found != loop->getOutermostLoop()))
      return nullptr;
    found = loop->getOutermostLoop();
  }
  return found;
}

/// Whether the form depends on nothing but `item + global_size * iteration`.
bool follows_grid(const Affine &form, const Loop &loop, Stage &stage) {
  const Term *item = form.find(item_atom(0));
  const Term *counter = form.find(counter_of(loop));
  return form.terms.size() == 2 && item && counter &&
         stage.assumptions.require_equal(counter->scale, item->scale * stage.geometry.extent[0]);
}

std::optional<GridStrideLoop> recognize(Stage &stage, IndexAnalysis &indices) {
  Loop *loop = loop_with_all_effects(*stage.function, indices.loops);
  if (!loop || !loop->getLoopPreheader() || !hasSingleElement(loop->getHeader()->phis()))
    return std::nullopt;
  PHINode &induction = *loop->getHeader()->phis().begin();
  if (!induction.getType()->isIntegerTy())
    return std::nullopt;
  const Scope &inside = indices.scope_of(*loop->getHeader());
  const Affine index = indices.reader_in(inside).modular(indices.evolution.getSCEV(&induction));
  const auto runs = indices.iteration_fact(*loop, inside);
  if (!runs || !follows_grid(index, *loop, stage) || !follows_grid(*runs, *loop, stage) ||
      !runs->find(item_atom(0))->scale.is(-1))
    return std::nullopt;

  GridStrideLoop found{
      loop, index.without(counter_of(*loop)), greatest(runs->constant() + 1, 0), {}};
  const Affine enters = runs->without(counter_of(*loop));
  const Scope anywhere(stage.geometry);
  for (const Outcome &test : indices.outcomes_before(*loop->getLoopPreheader())) {
    const auto facts = indices.reader_in(anywhere).facts(*test.comparison, test.is_true);
    if (facts && facts->size() == 1 && indices.require_same(facts->front(), enters))
      found.entry_tests.push_back(test);
  }
  if (found.entry_tests.empty() && !stage.assumptions.require(at_most(0, enters.interval().low)))
    return std::nullopt;
  return found;
}

void run_one_iteration(const GridStrideLoop &found, FormulaTable &table) {
  BasicBlock *header = found.loop->getHeader();
  auto *latch = cast<BranchInst>(found.loop->getLoopLatch()->getTerminator());
  Instruction &before = *found.loop->getLoopPreheader()->getTerminator();
  PHINode &induction = *header->phis().begin();
  IRBuilder<> builder(&before);
  Value *index = emit_form(before, found.first, table, stand_in_dimension);
  replace_and_erase(&induction, builder.CreateTrunc(index, induction.getType()));
  latch->setCondition(builder.getInt1(latch->getSuccessor(0) != header));
  for (const Outcome &test : found.entry_tests)
    test.comparison->replaceAllUsesWith(builder.getInt1(test.is_true));
}

bool replace_item_by_stand_in(Function &function) {
  SmallVector<WeakTrackingVH> unused;
  for (Instruction &instruction : instructions(function))
    if (isInstructionTriviallyDead(&instruction))
      unused.emplace_back(&instruction);
  RecursivelyDeleteTriviallyDeadInstructions(unused);
  for (CallInst *item : uses_of(function, Symbol::item)) {
    if (symbol_of(item)->index != stand_in_dimension)
      return false;
    item->setArgOperand(0, ConstantInt::get(item->getArgOperand(0)->getType(), 0));
  }
  return true;
}

} // namespace

std::optional<Stage> flatten_grid_stride(const Stage &stage, StageContext &context) {
  const Box &extent = stage.geometry.extent;
  if (!extent[1].is(1) || !extent[2].is(1) ||
      context.analyses.getResult<LoopAnalysis>(*stage.function).empty())
    return std::nullopt;
  Stage flat{clone_stage(*stage.function), stage.geometry, stage.assumptions, {}};
  IndexAnalysis indices(*flat.function, context.analyses, context.table, flat.geometry,
                        flat.assumptions);
  const auto found = recognize(flat, indices);
  if (!found)
    return std::nullopt;
  run_one_iteration(*found, context.table);
  if (!replace_item_by_stand_in(*flat.function))
    return std::nullopt;
  flat.geometry = {{found->count, 1, 1}, std::nullopt};
  return flat;
}

} // namespace kweld::passes
