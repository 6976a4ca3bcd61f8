#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Where everything that a stage does is under `if (id < n)`, shrinks its range to `n` and removes
/// the test. The stage must not need its groups. Returns whether it changed the code.
bool trim_range(Stage &stage, StageContext &context, Proof &proof);

} // namespace kweld::passes
