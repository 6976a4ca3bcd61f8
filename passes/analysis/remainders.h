#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Whether the access is at the position where its work-item left a grid-stride loop.
bool is_remainder(const Access &access);

/// Where such accesses end, if they touch each byte from `start` to there exactly once. Each must
/// be in an exact scope.
std::optional<Uniform> end_of_remainders(std::vector<const Access *> remainders, Uniform start,
                                         Proof &proof);

} // namespace kweld::passes
