#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Rewrites `group_id * local_size + local_id` as the item itself, which frees a kernel that only
/// computes its global id that way from its work-groups. Returns whether it changed the code.
bool simplify_ids(Stage &stage, StageContext &context, Proof &proof);

} // namespace kweld::passes
