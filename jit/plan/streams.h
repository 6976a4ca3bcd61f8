#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// The large memories that a kernel passes through once, if they would push another that it reads
/// again and again out of the device's cache.
std::vector<std::uint32_t> streamed_memories(const Group &group, Workspace &workspace);

} // namespace kweld::jit
