#include "passes/passes.h"

#include "passes/analysis/effects.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <map>

namespace kweld::passes {

using namespace llvm;

void elide_stores(Function &function, FunctionAnalysisManager &analyses) {
  const std::vector<Directive> dead = take(function, "kweld.dead");
  if (dead.empty())
    return;
  attach(function, "kweld.dead", dead);

  std::map<std::int64_t, std::vector<Instruction *>> readers;
  std::vector<std::pair<Instruction *, std::int64_t>> stores;
  for (Instruction &instruction : instructions(function))
    for (const Touch &touch : touches_of(instruction))
      for (const std::uint32_t memory : touch.memories) {
        if (touch.reads)
          readers[memory].push_back(&instruction);
        else if (touch.is_plain() && is_contained(dead[0].numbers, memory))
          stores.emplace_back(&instruction, memory);
      }

  // Once work-items synchronize, a load on any path may see the store.
  const bool any_load_may_see = any_of(instructions(function), synchronizes);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  erase_if(stores, [&](const auto &store) {
    return any_of(readers[store.second], [&](const Instruction *reader) {
      return any_load_may_see || isPotentiallyReachable(store.first, reader, nullptr, &dominators);
    });
  });
  for (const auto &[store, memory] : stores)
    store->eraseFromParent();
}

} // namespace kweld::passes
