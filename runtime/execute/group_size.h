#pragma once

#include "runtime/execute/backend.h"

namespace kweld {

/// The work-items in a group that suit this kind of device best.
std::uint64_t preferred_group_size(const Device &device);

/// A work-group shape for a kernel whose global size may be rounded up to a multiple of it.
Extent choose_group(const Device &device, const KernelLimits &limits, const NdRange &range);

/// A work-group shape that divides the global size, for drivers that must be given one.
Extent choose_dividing_group(const Device &device, const KernelLimits &limits,
                             const NdRange &range);

/// Whether the device and the built kernel allow groups of this shape.
bool group_fits(const Device &device, const KernelLimits &limits, const Extent &group);

/// As in "16x8x1".
std::string text_of_extent(const Extent &extent, std::size_t dimensions = 3);

} // namespace kweld
