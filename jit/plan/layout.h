#pragma once

#include "jit/plan/workspace.h"

namespace kweld::jit {

using Members = std::vector<const Member *>;

/// The work-items of a fused kernel, and how each member's own items lie among them.
struct Layout {
  std::uint8_t dimensions = 1;
  Box extent{1, 1, 1};
  /// The work-group size that the kernel has if it `needs_groups`.
  std::optional<Box> local;
  bool needs_groups = false;
  /// These run on the item with the same number. The rest run on the item with the same indices.
  Members reshaped;

  [[nodiscard]] bool is_reshaped(const Member *member) const {
    return llvm::is_contained(reshaped, member);
  }
};

enum class Reshape : std::uint8_t { other_dimensions, other_shapes };

/// Absent where the members' work-groups or shapes cannot share a launch.
std::optional<Layout> lay_out(const Members &members, Reshape reshape, Assumptions &assumptions);

/// The smallest extent that holds every member, in whole groups if the layout needs them.
Box enclosing_extent(const Members &members, const Layout &layout);

} // namespace kweld::jit
