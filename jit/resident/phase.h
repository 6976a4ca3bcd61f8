#pragma once

#include "jit/schedule/schedule.h"

namespace kweld::jit {

/// A kernel that is to run inside a resident one, whose work-groups loop over its own.
struct Phase {
  ScheduledKernel scheduled;
  Box groups{1, 1, 1};
  GroupShape local{1, 1, 1};
  /// An estimate, for the whole device.
  Uniform femtoseconds;
  /// On a GPU, what the arithmetic of one of its groups takes on one compute unit.
  Uniform group_femtoseconds;
  /// It has a loop that a CPU driver runs for several items at once, and a resident kernel does
  /// not.
  bool loses_vectors = false;
  bool has_barrier = false;
  bool has_local_memory = false;

  [[nodiscard]] std::int64_t items() const { return local[0] * local[1] * local[2]; }
  [[nodiscard]] bool cooperates() const { return has_barrier || has_local_memory; }
  /// How many of its groups run at a time in one of that size, and how many such packs there are.
  [[nodiscard]] std::int64_t packed_in(std::int64_t group_items) const {
    return cooperates() ? 1 : group_items / items();
  }
  [[nodiscard]] Uniform packs_of(std::int64_t group_items) const {
    return divide_up(passes::volume(groups), packed_in(group_items));
  }
  [[nodiscard]] llvm::Function &function() const {
    return *scheduled.module->getFunction(scheduled.kernel.entry);
  }
};

/// Or else why there is none, in words that follow a kernel's name.
template <class Form> using OrWhyNot = tl::expected<Form, const char *>;

OrWhyNot<Phase> phase_of(const Cluster &cluster, const Graph &graph, Context &context,
                         Proof &proof);

/// `stage` runs as it is on each work-item of these groups.
Phase phase_of(llvm::Function &stage, const Box &groups, const GroupShape &local,
               const Launches &launches, const Graph &graph, Context &context);

} // namespace kweld::jit
