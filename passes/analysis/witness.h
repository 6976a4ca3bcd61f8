#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Works out two addresses for the first work-items of the sample, and looks for a byte that is
/// touched from different blocks of `block_items` items. It settles indices such as `(i + 1) % n`
/// and `i ^ 1`, which have no affine form but need no loaded data.
bool find_collision(const Access &first, const Access &second, const Geometry &geometry,
                    const Uniform &block_items, FormulaTable &table, Proof &proof);

} // namespace kweld::passes
