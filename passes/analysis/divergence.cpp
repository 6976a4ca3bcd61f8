#include "passes/analysis/divergence.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

bool is_call_of(const Value &value, ArrayRef<StringRef> names) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && builtin_kind(*call) == BuiltinKind::collective &&
         is_contained(names, builtin_name(*call));
}

bool is_source_of_divergence(const Instruction &instruction) {
  if (const auto use = symbol_of(&instruction))
    return use->symbol == Symbol::item || use->symbol == Symbol::local_id ||
           use->symbol == Symbol::element;
  return isa<AllocaInst>(instruction) || synchronizes(instruction);
}

} // namespace

Blocks blocks_between(BasicBlock &fork, const BasicBlock *join) {
  Blocks blocks;
  const auto add_successors = [&](BasicBlock *block) {
    for (BasicBlock *next : successors(block))
      if (next != join)
        blocks.insert(next);
  };
  add_successors(&fork);
  for (std::size_t next = 0; next < blocks.size(); ++next)
    add_successors(blocks[next]);
  return blocks;
}

bool is_barrier(const Value &value) { return is_call_of(value, {"barrier", "work_group_barrier"}); }
bool is_vote(const Value &value) { return is_call_of(value, {"__kweld_vote"}); }

Divergence::Divergence(Function &stage) {
  const PostDominatorTree post_dominators(stage);
  SmallVector<const Instruction *> pending;
  const auto add = [&](const Instruction &instruction) {
    if (!is_vote(instruction) && varying_.insert(&instruction).second)
      pending.push_back(&instruction);
  };
  for (const Instruction &instruction : instructions(stage))
    if (is_source_of_divergence(instruction))
      add(instruction);
  while (!pending.empty()) {
    const Instruction &instruction = *pending.pop_back_val();
    for (const User *user : instruction.users())
      add(*cast<Instruction>(user));
    if (!instruction.isTerminator())
      continue;
    const DomTreeNode *fork = post_dominators[instruction.getParent()];
    const BasicBlock *join = fork->getIDom()->getBlock();
    const Blocks region = blocks_between(*fork->getBlock(), join);
    if (join)
      for_each(join->phis(), add);
    for (BasicBlock *block : region) {
      divergent_.insert(block);
      // Items that leave a loop at different times take different values with them.
      for (Instruction &inside : *block)
        if (isa<PHINode>(inside) || any_of(inside.users(), [&](User *user) {
              return !region.contains(cast<Instruction>(user)->getParent());
            }))
          add(inside);
    }
  }
}

bool has_only_uniform_barriers(Function &stage) {
  const Divergence divergence(stage);
  return all_of(instructions(stage), [&](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return !call || builtin_kind(*call) != BuiltinKind::collective ||
           (is_barrier(*call) && !divergence.diverges(call->getParent()));
  });
}

} // namespace kweld::passes
