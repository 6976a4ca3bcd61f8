#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Where `host` stores each element of `memory` once and `map` has one work-item for each, returns
/// a copy of `host` that runs that work-item just after the store.
std::optional<Stage> attach_epilogue(const Stage &host, const Stage &map, std::uint32_t memory,
                                     StageContext &context);

} // namespace kweld::passes
