#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace kweld::passes {

using Blocks = llvm::SmallSetVector<llvm::BasicBlock *, 8>;

/// Those that can run after the one and before the other, which may be null.
Blocks blocks_between(llvm::BasicBlock &fork, const llvm::BasicBlock *join);

bool is_barrier(const llvm::Value &value);
/// `__kweld_vote` is a barrier that gives each item the OR of all their arguments.
bool is_vote(const llvm::Value &value);

/// What may differ between the work-items of one group of a stage.
class Divergence {
public:
  explicit Divergence(llvm::Function &stage);

  [[nodiscard]] bool varies(const llvm::Value *value) const { return varying_.contains(value); }
  /// Whether some items may run the block more often than others.
  [[nodiscard]] bool diverges(const llvm::BasicBlock *block) const {
    return divergent_.contains(block);
  }

private:
  llvm::SmallPtrSet<const llvm::Value *, 32> varying_;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> divergent_;
};

/// Whether all that its items do together is barriers, which each of them is certain to reach.
bool has_only_uniform_barriers(llvm::Function &stage);

} // namespace kweld::passes
