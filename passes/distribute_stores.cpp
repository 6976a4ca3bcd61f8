#include "passes/stage_passes.h"

#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Scalar/ADCE.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The stage's accesses, in an order in which any item makes them.
std::vector<const Access *> in_order(const Stage &stage) {
  std::vector<const Access *> accesses;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(stage.function))
    for (Instruction &instruction : *block)
      for (const Access &access : stage.accesses)
        if (&access.touch.instruction() == &instruction)
          accesses.push_back(&access);
  return accesses;
}

/// A copy with only the stores from `first` to before `end`, to run after all earlier ones. Absent
/// if it needs a load that one of those may overwrite.
std::optional<Stage> piece_of(const Stage &stage, ArrayRef<const Access *> accesses,
                              std::size_t first, std::size_t end, StageContext &context) {
  Stage piece{clone_stage(*stage.function), stage.geometry};
  DenseMap<const Instruction *, WeakVH> copies;
  for (const auto &[original, copy] :
       zip(instructions(*stage.function), instructions(*piece.function)))
    copies[&original] = &copy;
  for (const auto &[place, access] : enumerate(accesses))
    if (Value *copy = copies[&access->touch.instruction()];
        access->touch.writes && (place < first || place >= end))
      cast<Instruction>(copy)->eraseFromParent();
  context.analyses.invalidate(*piece.function, ADCEPass().run(*piece.function, context.analyses));
  for (const auto &[place, load] : enumerate(accesses.take_front(first)))
    for (const Access *store : accesses.slice(place, first - place))
      if (copies[&load->touch.instruction()] && store->touch.writes &&
          store->memory == load->memory)
        return std::nullopt;
  return piece;
}

} // namespace

std::vector<Stage> distribute_stores(const Stage &stage,
                                     function_ref<bool(const Access &, const Access &)> together,
                                     StageContext &context) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> back_edges;
  FindFunctionBackedges(*stage.function, back_edges);
  if (!back_edges.empty() || any_of(stage.accesses, [](const Access &access) {
        return !isa<LoadInst, StoreInst>(access.touch.instruction()) ||
               access.touch.memories.size() != 1;
      }))
    return {};
  const std::vector<const Access *> accesses = in_order(stage);
  std::vector<std::size_t> starts;
  for (const auto &[place, access] : enumerate(accesses))
    if (access->touch.writes && (starts.empty() || !together(*accesses[starts.back()], *access)))
      starts.push_back(place);
  if (starts.size() < 2)
    return {};
  starts.push_back(accesses.size());
  std::vector<Stage> pieces;
  for (const auto &[first, end] : zip(starts, drop_begin(starts))) {
    const std::optional<Stage> piece = piece_of(stage, accesses, first, end, context);
    if (!piece)
      return {};
    pieces.push_back(*piece);
  }
  return pieces;
}

} // namespace kweld::passes
