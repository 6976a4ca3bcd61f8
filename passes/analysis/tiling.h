#pragma once

#include "passes/analysis/affine.h"

#include <vector>

namespace kweld::passes {

/// Reads rising `starts` as the unrolled loops that they came from, and adds a term for each loop.
bool add_unrolled_loops(Affine &form, std::vector<Uniform> starts, Proof &proof);

/// Whether runs of `width` at each value of the terms leave no gap and do not overlap.
bool tiles(Affine form, Uniform width, Proof &proof);

} // namespace kweld::passes
