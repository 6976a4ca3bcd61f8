#pragma once

#include "runtime/execute/backend.h"

namespace kweld::level_zero {

/// Where the device finds a byte of one of this back end's allocations, buffers included.
char *device_address(const Allocation &allocation, std::uint64_t offset);

} // namespace kweld::level_zero
