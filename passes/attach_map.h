#pragma once

#include "passes/analysis/coverage.h"

namespace kweld::passes {

/// Where `host` stores (or loads) each element of `memory` once, or for the last time, and `map`
/// has one work-item for each, returns a copy of `host` that runs that work-item just after the
/// store, as an epilogue (or just before the load, as a prologue).
std::optional<Stage> attach_map(const Stage &host, Direction direction, const Stage &map,
                                std::uint32_t memory, StageContext &context, Proof &proof);

} // namespace kweld::passes
