#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// Nodes that share work-items. The components of one kernel are independent of each other.
struct Component {
  Nodes nodes;
  Box extent;
};

std::vector<Component> components_of(const Cluster &cluster, Proof &proof);

/// The directives that run a component's nodes in order, each on its own items, with barriers.
std::vector<passes::Directive> body_of(const Component &component, const Cluster &cluster,
                                       Context &context, Proof &proof);

} // namespace kweld::jit
