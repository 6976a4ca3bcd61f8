#include "passes/analysis/barriers.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Counting stops here: more paths are too many for any purpose.
constexpr std::size_t most_paths = 1024;

bool is_work_item_id(const Instruction &instruction) {
  if (const auto use = symbol_of(&instruction))
    return use->symbol == Symbol::item || use->symbol == Symbol::local_id;
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && is_contained({"get_global_id", "get_local_id"}, builtin_name(*call));
}

SetVector<const Value *> computed_from_ids(Function &function) {
  SetVector<const Value *> found;
  for (const Instruction &instruction : instructions(function))
    if (is_work_item_id(instruction))
      found.insert(&instruction);
  for (std::size_t next = 0; next < found.size(); ++next)
    for (const User *user : found[next]->users())
      found.insert(user);
  return found;
}

bool is_collective(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && builtin_kind(*call) == BuiltinKind::collective;
}

using StopsByBlock = DenseMap<const BasicBlock *, SmallVector<const Instruction *, 1>>;

StopsByBlock by_block(ArrayRef<const Instruction *> stops) {
  StopsByBlock found;
  for (const Instruction *stop : stops)
    found[stop->getParent()].push_back(stop);
  return found;
}

/// Walks back from each use to the definition.
bool is_live_at_a_stop(const Instruction &value, const StopsByBlock &stops) {
  SetVector<const Instruction *> ends;
  for (const Use &use : value.uses()) {
    const auto *phi = dyn_cast<PHINode>(use.getUser());
    ends.insert(phi ? phi->getIncomingBlock(use)->getTerminator()
                    : cast<Instruction>(use.getUser()));
  }
  for (std::size_t next = 0; next < ends.size(); ++next) {
    const Instruction *end = ends[next];
    const bool defines = end->getParent() == value.getParent();
    if (any_of(stops.lookup(end->getParent()), [&](const Instruction *stop) {
          return (stop->comesBefore(end) || (stop == end && end->isTerminator())) &&
                 (!defines || value.comesBefore(stop));
        }))
      return true;
    if (!defines)
      for (const BasicBlock *earlier : predecessors(end->getParent()))
        ends.insert(earlier->getTerminator());
  }
  return false;
}

} // namespace

Stops::Stops(Function &function) : function_(function) {
  for (const Instruction &instruction : instructions(function))
    if (is_collective(instruction))
      stops_.push_back(&instruction);

  const SetVector<const Value *> varying = computed_from_ids(function);
  const DominatorTree dominators(function);
  const PostDominatorTree post_dominators(function);
  const auto all_items_reach = [&](const BasicBlock *block) {
    for (auto *node = dominators.getNode(block); node->getIDom(); node = node->getIDom())
      if (const BasicBlock *above = node->getIDom()->getBlock();
          varying.contains(above->getTerminator()) &&
          !post_dominators.dominates(node->getBlock(), above))
        return false;
    return true;
  };
  const LoopInfo loops(dominators);
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    const BasicBlock *exiting = loop->getExitingBlock();
    if (loop->isInnermost() && exiting && !varying.contains(exiting->getTerminator()) &&
        all_items_reach(loop->getHeader()) &&
        none_of(loop->blocks(), [](BasicBlock *block) { return any_of(*block, is_collective); }))
      stops_.push_back(exiting->getTerminator());
  }
}

std::vector<Instruction *> Stops::kept_values() const {
  const StopsByBlock stops = by_block(stops_);
  std::vector<Instruction *> kept;
  for (Instruction &instruction : instructions(function_))
    if (!stops.empty() && is_live_at_a_stop(instruction, stops))
      kept.push_back(&instruction);
  return kept;
}

Stops::Replication Stops::replication() const {
  const StopsByBlock stops = by_block(stops_);
  // Each number stands for one sequence of stops. Edges that go back add none.
  DenseMap<const BasicBlock *, SetVector<std::size_t>> paths;
  SetVector<std::size_t> at_the_end;
  std::size_t numbers = 0;
  Replication total;
  paths[&function_.getEntryBlock()].insert(numbers++);
  for (const BasicBlock *block : ReversePostOrderTraversal<const Function *>(&function_)) {
    SmallVector<std::size_t> own = paths[block].takeVector();
    own.truncate(std::min(own.size(), most_paths));
    total.instructions += std::ssize(own) * std::ssize(*block);
    total.stops += std::ssize(own) * std::ssize(stops.lookup(block));
    if (stops.contains(block))
      for (std::size_t &path : own)
        path = numbers++;
    for (const BasicBlock *later : successors(block))
      paths[later].insert(own.begin(), own.end());
    if (succ_empty(block))
      at_the_end.insert(own.begin(), own.end());
  }
  total.paths = std::max<std::int64_t>(std::ssize(at_the_end), 1);
  return total;
}

} // namespace kweld::passes
