#pragma once

#include "jit/legality/cluster.h"
#include "passes/vocabulary.h"

namespace kweld::jit {

/// The memories that the cluster writes and whose new bytes nobody reads afterwards: they are
/// promoted, released, or overwritten first. `later` are the launches that run after it, in order.
std::vector<std::uint32_t> dead_after(const Cluster &cluster, llvm::ArrayRef<std::uint32_t> later,
                                      const Graph &graph, Context &context, Proof &proof);

/// Removes the nodes that only write dead memories which no other node reads.
void drop_dead_nodes(Cluster &cluster);

/// Directives that move dead memories of these nodes into private or local memory, where
/// forwarding alone would not remove them.
std::vector<passes::Directive> choose_windows(const Cluster &cluster, const Nodes &nodes,
                                              const Graph &graph, Context &context, Proof &proof);

/// Whether the cluster holds every use of a promoted memory, and uses it as the promotion says.
bool honours_promotion(const Cluster &cluster, std::uint32_t memory, const Graph &graph);

/// Where a cluster trusts a property, or keeps a barrier against `no_barriers`.
std::vector<Refusal> notes_on_properties(const Cluster &cluster, const Graph &graph);

/// The promotions that the steps do not carry out.
std::vector<Refusal> ignored_promotions(llvm::ArrayRef<Step> steps, const Graph &graph);

} // namespace kweld::jit
