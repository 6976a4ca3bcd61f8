#pragma once

#include "passes/analysis/summary.h"

#include <llvm/IR/Constant.h>

namespace kweld::passes {

/// A work-item's index in each dimension.
using Point = std::array<std::int64_t, 3>;

/// Works out what one work-item of the sample computes from its ids and the scalars. Whatever
/// depends on the contents of a buffer stays unknown.
class ItemEvaluator {
public:
  ItemEvaluator(const Geometry &geometry, FormulaTable &table, Proof &proof);

  /// Forgets the last item.
  void start(const Point &item);
  /// Takes the item into a block. Its phis are unknown without `from`, as is any before this call.
  void enter(const llvm::BasicBlock &block, const llvm::BasicBlock *from);
  /// Null if it is unknown.
  llvm::Constant *fold(llvm::Value *value);
  std::optional<std::int64_t> offset_of(const Access &access);

  /// One in each dimension if the launch gave none.
  [[nodiscard]] const Point &group_size() const { return group_size_; }
  /// A measure of the work done so far.
  [[nodiscard]] std::size_t steps() const { return steps_; }

private:
  struct Folded {
    llvm::Constant *value = nullptr;
    /// It holds until its block is entered again.
    std::size_t step = 0;
  };

  llvm::Constant *compute(llvm::Instruction &instruction);
  llvm::Constant *value_of_symbol(const llvm::Instruction &call);

  FormulaTable &table_;
  Proof &proof_;
  Point group_size_{1, 1, 1};
  Point item_{};
  std::size_t steps_ = 0;
  std::size_t started_ = 0;
  llvm::DenseMap<const llvm::BasicBlock *, std::size_t> entered_;
  llvm::DenseMap<const llvm::Value *, Folded> folded_;
  llvm::DenseMap<const llvm::Value *, llvm::Constant *> uniforms_;
};

} // namespace kweld::passes
