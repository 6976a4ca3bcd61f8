#pragma once

#include "runtime/backends/level_zero/session.h"

namespace kweld::level_zero {

bool supports_memory(const Capabilities &capabilities, MemoryKind kind);

Result<std::shared_ptr<Allocation>> allocate_memory(const SessionPtr &session, MemoryKind kind,
                                                    std::uint64_t size);

/// Where the device finds a byte of one of this back end's allocations, buffers included.
char *device_address(const Allocation &allocation, std::uint64_t offset);

} // namespace kweld::level_zero
