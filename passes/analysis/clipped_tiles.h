#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// The bytes that the accesses touch exactly once between them, if they form tiles that tests such
/// as `4 * y + i < rows` cut off at the edge of an array. Each must be in an exact scope.
std::optional<Interval> bytes_of_clipped_tiles(llvm::ArrayRef<const Access *> accesses,
                                               const Geometry &geometry, Proof &proof);

} // namespace kweld::passes
