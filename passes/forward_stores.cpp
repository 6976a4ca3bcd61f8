#include "passes/passes.h"

#include "passes/analysis/effects.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>

#include <map>

namespace kweld::passes {

using namespace llvm;

namespace {

struct KnownValue {
  std::uint32_t memory;
  MemoryLocation location;
  Value *value;

  bool operator==(const KnownValue &other) const = default;
};

using KnownValues = std::vector<KnownValue>;

/// What every path into the block knows. Nothing, where a loop's later path is not yet seen.
KnownValues known_on_entry(BasicBlock &block, const std::map<BasicBlock *, KnownValues> &on_exit) {
  std::optional<KnownValues> common;
  for (BasicBlock *predecessor : predecessors(&block)) {
    const auto known = on_exit.find(predecessor);
    if (known == on_exit.end())
      return {};
    if (common)
      erase_if(*common, [&](const KnownValue &each) { return !is_contained(known->second, each); });
    else
      common = known->second;
  }
  return common.value_or(KnownValues());
}

void forget_overwritten(const Touch &touch, KnownValues &known, AAResults &aliases) {
  erase_if(known, [&](const KnownValue &each) {
    return is_contained(touch.memories, each.memory) &&
           isModSet(aliases.getModRefInfo(&touch.instruction(), each.location));
  });
}

bool forward_to(LoadInst &load, const KnownValues &known) {
  const auto found = find_if(known, [&](const KnownValue &each) {
    return each.location.Ptr == load.getPointerOperand() &&
           CastInst::isBitCastable(each.value->getType(), load.getType());
  });
  if (found != known.end())
    replace_and_erase(&load, IRBuilder<>(&load).CreateBitCast(found->value, load.getType()));
  return found != known.end();
}

void forward_through(Instruction &instruction, KnownValues &known, AAResults &aliases) {
  if (synchronizes(instruction))
    known.clear();
  for (const Touch &touch : touches_of(instruction)) {
    if (touch.writes)
      forget_overwritten(touch, known, aliases);
    if (!touch.is_plain())
      continue;
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      known.push_back({touch.memories[0], MemoryLocation::get(store), store->getValueOperand()});
    else if (auto *load = dyn_cast<LoadInst>(&instruction); load && !forward_to(*load, known))
      known.push_back({touch.memories[0], MemoryLocation::get(load), load});
  }
}

} // namespace

void forward_stores(Function &function, FunctionAnalysisManager &analyses) {
  AAResults &aliases = analyses.getResult<AAManager>(function);
  std::map<BasicBlock *, KnownValues> on_exit;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    KnownValues known = known_on_entry(*block, on_exit);
    for (Instruction &instruction : make_early_inc_range(*block))
      forward_through(instruction, known, aliases);
    on_exit[block] = std::move(known);
  }
}

} // namespace kweld::passes
