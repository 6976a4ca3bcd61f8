#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// How many items that lie side by side in the first dimension become one.
inline constexpr std::int64_t neighbours = 4;

/// A stage whose items each run `neighbours` items of `body`, without the clamps and the tests that
/// only bite at a row's ends where they cannot. `extent[0]` must be a multiple of `neighbours`.
Stage join_neighbours(llvm::Function &body, const Box &extent, StageContext &context, Proof &proof);

/// Gives a joined stage's accesses to one row a common address and the alignment that they have, so
/// that they merge into vectors. Returns whether that works for all rows, and saves a load; if not,
/// the stage is of no use.
bool share_rows(Stage &joined, Proof &proof);

} // namespace kweld::passes
