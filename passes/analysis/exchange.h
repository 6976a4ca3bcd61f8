#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Follows some work-items of the sample through two stages, and looks for bytes that tie two items
/// or groups of each together, or one item to two groups. Finding none proves nothing. `budget` is
/// the work left for such searches. Gives the later stage's access, or null.
const Access *find_exchange(const Stage &first, const Stage &second, FormulaTable &table,
                            std::size_t &budget, Proof &proof);

} // namespace kweld::passes
