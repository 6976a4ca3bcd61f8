#pragma once

#include "jit/resident/phase.h"

namespace kweld::jit {

/// Phases from `first` to `tail` are independent, and each of `units` takes a share of their
/// groups. Then one work-group runs those up to `end`, in order.
struct Stretch {
  std::uint32_t first = 0;
  std::uint32_t tail = 0;
  std::uint32_t end = 0;
  Uniform units;
};

/// See `kweld_in_bands` in skeleton.cl.
struct Bands {
  Uniform ring;
  std::int64_t slope = 1;
  Uniform wave;
};

/// How a resident kernel runs its phases.
struct Residence {
  std::vector<const Phase *> phases;
  std::vector<Stretch> stretches;
  /// Of the kernel itself. A phase with barriers must have this size, or one that the profile
  /// allows a barrier for.
  std::int64_t group_items = 1;
  Uniform groups;
  std::optional<Bands> bands;
  /// Beyond the counters.
  Uniform workspace_bytes;
};

/// A launch stays this far below the two seconds or more that a display's watchdog allows.
inline constexpr std::int64_t max_resident_femtoseconds = 20'000'000'000'000;

/// The number by which stages name the workspace.
inline std::uint32_t workspace_memory(const Request &request) { return request.memories.size(); }

/// Absent if the kernel would exceed a limit of the device.
std::optional<ScheduledKernel> assemble(const Residence &residence, const Launches &launches,
                                        const Graph &graph, Context &context, Proof &proof);

/// skeleton.cl, as bitcode that the build embeds.
std::string_view resident_skeleton();

} // namespace kweld::jit
