#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// Gives the cluster's finished stage its image functions back, or says why no kernel may have them
/// all.
std::optional<Cut> finish_images(llvm::Function &stage, const Cluster &cluster, const Graph &graph,
                                 Context &context);

} // namespace kweld::jit
