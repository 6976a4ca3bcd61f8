#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// The work-items of a fused kernel, and how each node's own items lie among them.
struct Layout {
  std::uint8_t dimensions = 1;
  Box extent{1, 1, 1};
  /// The work-group size that the kernel has if it `needs_groups`.
  std::optional<Box> local;
  bool needs_groups = false;
  /// These run on the item with the same number. The rest run on the item with the same indices.
  Nodes reshaped;
  /// These have more items than the kernel, whose work-item `i` loops over `i`, `i + extent`, ...
  Nodes repeated;
  /// Or over a run of neighbours, where no other node depends on who runs them.
  bool repeats_in_chunks = false;

  [[nodiscard]] bool is_reshaped(const Node *node) const {
    return llvm::is_contained(reshaped, node);
  }
};

enum class Reshape : std::uint8_t { other_dimensions, other_shapes };

/// Absent where the nodes' work-groups or shapes cannot share a launch.
std::optional<Layout> lay_out(const Nodes &nodes, Reshape reshape, Proof &proof);

/// The smallest extent that holds every node that is not repeated, in whole groups if the layout
/// needs them.
Box enclosing_extent(const Nodes &nodes, const Layout &layout);

} // namespace kweld::jit
