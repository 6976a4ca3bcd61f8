#pragma once

#include "jit/plan/workspace.h"

namespace kweld::jit {

/// A fill or a copy as a stage. Its elements are as wide as those of the kernels around it, so that
/// the same work-item owns the same bytes. The kernels must be prepared already.
std::optional<passes::Stage> transfer_stage(std::uint32_t launch, Workspace &workspace);

} // namespace kweld::jit
