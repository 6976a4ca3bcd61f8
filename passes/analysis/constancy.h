#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace llvm {
class BasicBlock;
class DominatorTree;
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace kweld::passes {

/// When a driver that compiles one kernel can know a value, earliest first.
enum class Known : std::uint8_t { from_source, with_group_size, at_run_time };

class Constancy {
public:
  /// At best, a choice or an unrolled round has the earliest of its values, and the range
  /// has no offset.
  enum Case : std::uint8_t { at_worst, at_best };

  explicit Constancy(llvm::Function &kernel, Case outlook = at_worst);

  [[nodiscard]] Known of(const llvm::Value *value) const;

private:
  llvm::DenseMap<const llvm::Value *, Known> known_;
};

bool heads_loop(const llvm::BasicBlock &block, const llvm::DominatorTree &dominators);

/// The branches that decide which way leads to a block that heads no loop.
llvm::SmallVector<llvm::Instruction *> branches_before(llvm::BasicBlock &block,
                                                       const llvm::DominatorTree &dominators);

} // namespace kweld::passes
