#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Where the whole stage is `for (i = id; i < n; i += global_size)`, or a loop over each item's own
/// chunk, returns a copy with one work-item for each `i`. The copy is right only if its items turn
/// out to be independent.
std::optional<Stage> flatten_grid_stride(const Stage &stage, StageContext &context, Proof &proof);

} // namespace kweld::passes
