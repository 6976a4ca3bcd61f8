#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// A copy of the stage without the branches by which scalar arguments choose among its loops. It
/// assumes that they go as in the sample. Absent if there are none.
std::optional<Stage> settle_branches(const Stage &stage, StageContext &context, Proof &proof);

} // namespace kweld::passes
