#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Where `producer` is a pure map into `memory`, returns a copy of `consumer` that computes each
/// element instead of loading it. Nothing may write the producer's inputs until the consumer ends.
std::optional<Stage> inline_producer(const Stage &producer, const Stage &consumer,
                                     std::uint32_t memory, const Uniform &memory_size,
                                     StageContext &context, Proof &proof);

} // namespace kweld::passes
