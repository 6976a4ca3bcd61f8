#include "runtime/execute/group_size.h"

#include "runtime/execute/schedule.h"

#include <algorithm>
#include <bit>

namespace kweld {
namespace {

std::uint64_t most_items(const Device &device, const KernelLimits &limits, const NdRange &range) {
  const Profile profile = profile_of(device);
  const std::uint64_t total = range.global[0] * range.global[1] * range.global[2];
  std::uint64_t items = schedule_for(device).map_threads;
  while (items > profile.least_group_items && total < items * device.compute_units)
    items /= 4;
  if (profile.runs_items_in_turn && limits.private_memory_bytes != 0)
    items = std::min(items, profile.max_private_bytes / limits.private_memory_bytes);
  return std::max<std::uint64_t>(1,
                                 std::min({items, device.max_group_size, limits.max_group_size}));
}

/// A power of two up to `most` that is no larger than `size` needs.
std::uint64_t covering(std::uint64_t size, std::uint64_t most) {
  return std::bit_ceil(std::min(size, std::bit_floor(std::max<std::uint64_t>(most, 1))));
}

} // namespace

std::uint64_t preferred_group_size(const Device &device) {
  return std::min<std::uint64_t>(schedule_for(device).map_threads, device.max_group_size);
}

Extent choose_group(const Device &device, const KernelLimits &limits, const NdRange &range) {
  if (limits.required_group)
    return *limits.required_group;
  const Profile profile = profile_of(device);
  const auto &widest = device.max_group_extent;
  const std::uint64_t items = std::bit_floor(most_items(device, limits, range));
  if (range.dimensions == 1)
    return {std::min(items, widest[0]), 1, 1};

  Extent group{};
  group[0] = covering(std::max(range.global[0], profile.shortest_group_row),
                      std::min({profile.longest_group_row, items, widest[0]}));
  group[1] = covering(range.global[1], std::min(items / group[0], widest[1]));
  group[2] = covering(range.global[2], std::min(items / group[0] / group[1], widest[2]));
  // What the outer dimensions leave goes back to the row.
  group[0] = std::max(group[0],
                      covering(range.global[0], std::min(items / group[1] / group[2], widest[0])));
  return group;
}

Extent choose_dividing_group(const Device &device, const KernelLimits &limits,
                             const NdRange &range) {
  if (limits.required_group)
    return *limits.required_group;
  Extent group{1, 1, 1};
  std::uint64_t left = most_items(device, limits, range);
  for (std::size_t d = 0; d < range.dimensions; ++d) {
    group[d] =
        std::max<std::uint64_t>(1, std::min({left, device.max_group_extent[d], range.global[d]}));
    while (range.global[d] % group[d] != 0)
      --group[d];
    left /= group[d];
  }
  return group;
}

bool group_fits(const Device &device, const KernelLimits &limits, const Extent &group) {
  for (std::size_t d = 0; d < group.size(); ++d)
    if (group[d] == 0 || group[d] > device.max_group_extent[d])
      return false;
  return group[0] * group[1] * group[2] <= std::min(device.max_group_size, limits.max_group_size) &&
         limits.required_group.value_or(group) == group;
}

std::string text_of_extent(const Extent &extent, std::size_t dimensions) {
  std::string text = std::to_string(extent[0]);
  for (std::size_t d = 1; d < dimensions; ++d)
    text.append("x").append(std::to_string(extent[d]));
  return text;
}

} // namespace kweld
