#pragma once

#include "jit/schedule/kernel.h"
#include "jit/schedule/threads.h"

namespace kweld::jit {

/// Joins the nodes' bodies, moves dead memories out of global memory, and gives the items to
/// threads.
tl::expected<ScheduledKernel, Cut> schedule(const Cluster &cluster, const Graph &graph,
                                            Context &context, Proof &proof,
                                            Placement placement = Placement::launch);

/// One stage that runs the component's nodes, with directives for `pipeline::optimize`.
llvm::Function *join_bodies(const Component &component, const Cluster &cluster, const Graph &graph,
                            Context &context, Proof &proof);

} // namespace kweld::jit
