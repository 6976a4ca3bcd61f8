#pragma once

#include "runtime/model/profile.h"

#include <algorithm>

namespace kweld {

/// What some launches do, or what a choice adds to them.
struct Work {
  double launches = 0;
  /// To and from global memory.
  double bytes = 0;
  double operations = 0;
  /// Work-items that are started or numbered one by one.
  double items = 0;
  /// Of each work-item. What the registers cannot hold is stored and loaded again.
  double private_bytes = 0;
};

/// The cost model. The compiler's choices, the recorder's and `kweld explain` all ask it.
inline double seconds_of(const Work &work, const Profile &profile) {
  const double spilled =
      std::max(work.private_bytes - static_cast<double>(profile.register_bytes), 0.0);
  return work.launches * profile.launch_seconds + work.items * profile.item_seconds +
         (work.bytes + 2 * work.items * spilled) / profile.bytes_per_second +
         work.operations / profile.operations_per_second;
}

/// Memory has no price in seconds, only a bound: the most that temporaries may take at once, given
/// their peak without fusion and the bytes of the other buffers.
inline std::uint64_t affordable_peak(std::uint64_t plain_peak, std::uint64_t lasting) {
  constexpr std::uint64_t least_allowance = 8U << 20U;
  return plain_peak + least_allowance + (plain_peak + lasting) / 8;
}

} // namespace kweld
