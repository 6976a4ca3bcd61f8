#include "passes/stage_passes.h"

#include "passes/analysis/carried_values.h"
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

/// A shorter chunk is better left to one item, like the vector that a neighbouring kernel may load.
constexpr std::int64_t min_chunk_length = 64;

struct GridStrideLoop {
  Loop *loop;
  /// The induction variable, as a function of the new item.
  Affine first;
  Uniform count;
  /// The tests that keep items from entering the loop past its end.
  std::vector<Outcome> entry_tests;
};

/// The one outermost loop that holds all of the stage's effects.
Loop *loop_with_all_effects(Function &function, LoopInfo &loops) {
  Loop *found = nullptr;
  for (Instruction &instruction : instructions(function)) {
    if (synchronizes(instruction))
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

/// Whether the stage fills more than a few private variables outside the loop, as it would a table.
/// Each new item would do so again.
bool has_costly_setup(Function &function, const Loop &loop, const LoopInfo &loops) {
  constexpr std::uint64_t max_setup_bytes = 64;
  std::uint64_t bytes = 0;
  for (Instruction &instruction : instructions(function))
    for (const Touch &touch : touches_of(instruction))
      if (touch.writes && !loop.contains(&instruction)) {
        const auto *size = dyn_cast_or_null<ConstantInt>(touch.size);
        if (loops.getLoopFor(instruction.getParent()))
          return true;
        bytes += size ? size->getZExtValue() : 0;
      }
  return bytes > max_setup_bytes;
}

/// Numbers the iterations of all items: `item_step * item + iteration_step * iteration`.
struct Numbering {
  Uniform item_step;
  Uniform iteration_step;
  /// How many numbers there can be, whatever else ends the loop.
  Uniform count = unbounded;
};

/// Neighbouring iterations are the whole range apart, unless a fact limits each item to a chunk.
Numbering take_numbering(std::vector<Affine> &facts, const Atom &counter, const Stage &stage) {
  const auto chunk = find_if(facts, [&](const Affine &fact) {
    return fact.terms.size() == 1 && fact.find(counter) && fact.terms[0].scale.is(-1);
  });
  if (chunk == facts.end())
    return {1, stage.geometry.extent[0]};
  const Uniform length = chunk->constant() + 1;
  facts.erase(chunk);
  return {length, 1, length * stage.geometry.extent[0]};
}

/// The form as a function of the iteration's number, held as the item, if it is one.
std::optional<Affine> by_number(const Affine &form, const Numbering &numbering, const Atom &counter,
                                Proof &proof) {
  const Term *item = form.find(item_atom(0));
  const Term *iteration = form.find(counter);
  if (form.terms.size() != 2 || !item || !iteration)
    return std::nullopt;
  const Uniform scale = numbering.item_step.is(1) ? item->scale : iteration->scale;
  if (!proof.assume(item->scale == scale * numbering.item_step) ||
      !proof.assume(iteration->scale == scale * numbering.iteration_step))
    return std::nullopt;
  Affine numbered = form.without(counter);
  numbered.terms[0].scale = scale;
  return numbered;
}

/// The tests before the loop that say only what its own facts do, if each of those then holds.
std::optional<std::vector<Outcome>> entry_tests(const Loop &loop, const std::vector<Affine> &runs,
                                                const Stage &stage, IndexAnalysis &indices) {
  const auto is_own = [&](const Affine &fact) {
    return any_of(runs, [&](const Affine &each) {
      return indices.prove_same(fact, each.without(counter_of(loop)));
    });
  };
  const Scope anywhere(stage.geometry);
  std::vector<Outcome> tests;
  std::vector<Affine> known;
  for (const Outcome &test : indices.outcomes_before(*loop.getLoopPreheader()))
    if (const auto facts = indices.reader_in(anywhere).facts(*test.comparison, test.is_true);
        facts && all_of(*facts, is_own)) {
      tests.push_back(test);
      append_range(known, *facts);
    }
  if (!all_of(runs, [&](const Affine &fact) { return indices.holds_on_entry(fact, loop, known); }))
    return std::nullopt;
  return tests;
}

std::optional<GridStrideLoop> recognize(Stage &stage, IndexAnalysis &indices, Proof &proof) {
  Loop *loop = loop_with_all_effects(*stage.function, indices.loops);
  if (!loop || !loop->getLoopPreheader() || !hasSingleElement(loop->getHeader()->phis()) ||
      carries_private_values(*loop) || has_costly_setup(*stage.function, *loop, indices.loops))
    return std::nullopt;
  PHINode &induction = *loop->getHeader()->phis().begin();
  const Scope &inside = indices.scope_of(*loop->getHeader());
  std::vector<Affine> runs = indices.iteration_facts(*loop, inside);
  if (runs.empty() || !induction.getType()->isIntegerTy())
    return std::nullopt;
  auto tests = entry_tests(*loop, runs, stage, indices);

  const Atom counter = counter_of(*loop);
  const Numbering numbering = take_numbering(runs, counter, stage);
  Interval count{0, numbering.count};
  for (const Affine &fact : runs) {
    const auto bound = by_number(fact, numbering, counter, proof);
    if (!bound || !bound->terms[0].scale.is(-1))
      return std::nullopt;
    count = intersect(count, {0, bound->constant() + 1});
  }
  auto index = by_number(indices.reader_in(inside).modular(indices.evolution.getSCEV(&induction)),
                         numbering, counter, proof);
  const bool has_short_chunks =
      numbering.iteration_step.is(1) && !proof.assume(min_chunk_length <= numbering.item_step);
  if (!tests || !index || !count.high.is_defined() || has_short_chunks)
    return std::nullopt;
  return GridStrideLoop{loop, std::move(*index), greatest(count.high, 0), std::move(*tests)};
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

std::optional<Stage> flatten_grid_stride(const Stage &stage, StageContext &context, Proof &proof) {
  const Box &extent = stage.geometry.extent;
  if (!extent[1].is(1) || !extent[2].is(1) ||
      context.analyses.getResult<LoopAnalysis>(*stage.function).empty())
    return std::nullopt;
  Stage flat{clone_stage(*stage.function), stage.geometry};
  IndexAnalysis indices(*flat.function, context.analyses, context.table, flat.geometry, proof);
  const auto found = recognize(flat, indices, proof);
  if (!found)
    return std::nullopt;
  run_one_iteration(*found, context.table);
  if (!replace_item_by_stand_in(*flat.function))
    return std::nullopt;
  flat.geometry = {{found->count, 1, 1}, std::nullopt};
  return flat;
}

} // namespace kweld::passes
