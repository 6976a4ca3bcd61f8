#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// A fill or a copy as a stage. Its elements are as wide as those of the kernels around it, so that
/// the same work-item owns the same bytes. The kernels must be analysed already.
std::optional<Stage> transfer_stage(std::uint32_t launch, const Graph &graph, Context &context,
                                    Proof &proof);

} // namespace kweld::jit
