#pragma once

#include "tools/kweld/layered/group_witness.h"

#include <sys/resource.h>

namespace kweld::cli {

/// While it lives, every signal waits to be fetched. Those left at its end were meant for a child
/// that is gone, and are dropped.
class BlockedSignals {
public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals &) = delete;
  BlockedSignals &operator=(const BlockedSignals &) = delete;
  ~BlockedSignals();

  /// Puts back what this process inherited, as its child must.
  void restore() const;

private:
  void (*on_child_)(int);
  sigset_t before_{};
};

/// Stands in for the child until it ends, and gives its wait status. The child gets each signal
/// that reached only this process, and this process stops when job control stops the child.
/// Signals must be blocked.
int relay_signals_until_end(pid_t child, GroupWitness &witness, rusage &usage);

} // namespace kweld::cli
