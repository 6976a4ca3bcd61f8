#pragma once

#include "runtime/execute/backend.h"

namespace kweld {

/// The memory that one queue's fused kernels take as `SourceKind::workspace`. It is made at its
/// first use, and only grows.
class Workspace {
public:
  using Clear = std::function<Result<>(Allocation &)>;

  explicit Workspace(Context &context) : context_(context) {}

  /// For the queue's next kernel. `clear` must zero the counters of a new allocation before it.
  Result<Allocation *> take(std::uint64_t bytes, const Clear &clear);
  /// For a queue whose next kernel may run beside this one.
  void lend_until(DriverEventPtr done) { user_ = std::move(done); }

private:
  Context &context_;
  std::shared_ptr<Allocation> memory_;
  DriverEventPtr user_;
};

} // namespace kweld
