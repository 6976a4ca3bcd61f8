#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// Splits the batch into sets of launches that can each be one kernel, in an order in which they
/// may run. Records in the workspace why each cut was made.
std::vector<Launches> partition(Workspace &workspace, GroupFormer &former);

} // namespace kweld::jit
