#pragma once

#include <cstdint>
#include <vector>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace kweld::passes {

/// A CPU driver runs a group's work-items in turn, from one *stop* to the next. Barriers and group
/// functions are stops. PoCL adds one to each innermost loop that all work-items run alike.
class Stops {
public:
  explicit Stops(llvm::Function &function);

  /// The values that are computed before a stop and used after it.
  [[nodiscard]] std::vector<llvm::Instruction *> kept_values() const;

  /// PoCL copies the code after a stop that may be skipped, once for each way of getting there.
  struct Replication {
    /// The sequences of stops with which the function may end.
    std::int64_t paths = 1;
    /// Of all copies together.
    std::int64_t instructions = 0;
    std::int64_t stops = 0;
  };
  [[nodiscard]] Replication replication() const;

private:
  llvm::Function &function_;
  std::vector<const llvm::Instruction *> stops_;
};

} // namespace kweld::passes
