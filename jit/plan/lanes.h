#pragma once

#include "jit/plan/group.h"
#include "passes/vocabulary.h"

namespace kweld::jit {

/// Members that share work-items. The lanes of one kernel are independent of each other.
struct Lane {
  Members members;
  Box extent;
};

/// Also settles whether the group's layout needs work-groups, and its final extent.
std::vector<Lane> split_into_lanes(Group &group, const Workspace &workspace);

/// The directives that run a lane's members in order, each on its own items, with barriers.
std::vector<passes::Directive> body_of(const Lane &lane, Group &group, Workspace &workspace);

} // namespace kweld::jit
