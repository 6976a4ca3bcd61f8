#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace kweld {

/// How much a front end wants some background work, and whether any is under way. Both sides read
/// it at any time.
struct Demand {
  /// What the launches have cost in this process, in nanoseconds. The greatest is served first.
  std::atomic<std::uint64_t> hotness{0};
  /// Whether work that the program's exit interrupts is finished afterwards.
  std::atomic<bool> outlives_program{false};
  std::atomic<std::uint32_t> pending{0};
  /// Whether a compiler has been started for it.
  std::atomic<bool> compiled{false};
};

/// How often background work has ended, for whoever stopped looking while it was pending.
inline std::atomic<std::uint32_t> demands_served{0};

/// Counts as pending until its last copy dies, whether or not the task that holds it has run.
inline std::shared_ptr<Demand> pending_on(const std::shared_ptr<Demand> &demand) {
  if (!demand)
    return nullptr;
  ++demand->pending;
  return {demand.get(), [demand](Demand *) {
            --demand->pending;
            ++demands_served;
          }};
}

} // namespace kweld
