#pragma once

#include "passes/analysis/affine.h"
#include "passes/analysis/summary.h"

#include <vector>

namespace kweld::passes {

/// Reads rising `starts` as the unrolled loops that they came from, and adds a term for each loop.
bool add_unrolled_loops(Affine &form, std::vector<Uniform> starts, Proof &proof);

/// Whether runs of `width` at each value of the terms leave no gap and do not overlap.
bool tiles(Affine form, Uniform width, Proof &proof);

/// The bytes that the accesses touch exactly once between them, if they form tiles that tests such
/// as `4 * y + i < rows` cut off at the edge of an array. Each must be in an exact scope.
std::optional<Interval> bytes_of_clipped_tiles(llvm::ArrayRef<const Access *> accesses,
                                               const Geometry &geometry, Proof &proof);

} // namespace kweld::passes
