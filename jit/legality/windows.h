#pragma once

#include "jit/legality/cluster.h"
#include "passes/vocabulary.h"

namespace kweld::jit {

/// Directives that move dead memories of these nodes into private or local memory, where
/// forwarding alone would not remove them.
std::vector<passes::Directive> choose_windows(const Cluster &cluster, const Nodes &nodes,
                                              const Graph &graph, Context &context, Proof &proof);

} // namespace kweld::jit
