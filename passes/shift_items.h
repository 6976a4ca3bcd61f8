#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// A copy of the stage over a longer range, in which item `i + shift` does the work of item `i`. It
/// lines up launches that have different global offsets. The stage must not need its groups.
Stage shift_items(const Stage &stage, const Box &shift, StageContext &context);

} // namespace kweld::passes
