#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// Whether the cluster holds every use of a promoted memory, and uses it as the promotion says.
bool honours_promotion(const Cluster &cluster, std::uint32_t memory, const Graph &graph);

/// Where a cluster trusts a property, or keeps a barrier against `no_barriers`.
std::vector<Refusal> notes_on_properties(const Cluster &cluster, const Graph &graph);

/// The promotions that the steps do not carry out.
std::vector<Refusal> ignored_promotions(llvm::ArrayRef<Step> steps, const Graph &graph);

} // namespace kweld::jit
