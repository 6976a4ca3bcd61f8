#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// The memories that the group writes and whose new bytes nobody reads afterwards: they are
/// promoted, released, or overwritten first. `later` are the launches that run after it, in order.
std::vector<std::uint32_t> dead_after(Group &group, llvm::ArrayRef<std::uint32_t> later,
                                      Workspace &workspace);

/// Removes the members that only write dead memories which no other member reads.
void drop_useless_members(Group &group, llvm::ArrayRef<std::uint32_t> dead);

} // namespace kweld::jit
