#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// The memories that the cluster writes and whose new bytes nobody reads afterwards: they are
/// promoted, released, or overwritten first. `later` are the launches that run after it, in order.
std::vector<std::uint32_t> dead_after(const Cluster &cluster, llvm::ArrayRef<std::uint32_t> later,
                                      const Graph &graph, Context &context, Proof &proof);

/// Removes the nodes that only write dead memories which no other node reads.
void drop_dead_nodes(Cluster &cluster);

} // namespace kweld::jit
