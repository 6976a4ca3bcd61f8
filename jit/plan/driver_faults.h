#pragma once

#include "jit/plan/layout.h"

// The valid kernels with barriers that PoCL miscompiles or takes minutes over, and how the planner
// keeps clear of them.

namespace kweld::jit {

/// Sets the member's `needs_whole_range`, `shuns_barriers` and `replication`.
void note_driver_faults(Member &member, Workspace &workspace);

/// Whether the members, in work-groups, would take the driver far longer together than apart. Each
/// barrier or loop that may be skipped doubles all the code after it.
bool would_build_slowly(const Members &members);

/// Whether a loop that shuns barriers would meet one: a member's, or one that is `added`.
bool would_meet_barrier(const Members &members, bool added);

/// The first member that needs the kernel's whole range, and whose own is smaller.
const Member *find_cramped_member(const Members &members, const Layout &layout,
                                  Assumptions &assumptions);

/// PoCL loses stores, or spins, where a barrier is followed by further branches before all
/// work-items meet again. Intel's CPU driver is given the same code.
bool needs_closing_barrier(const Member &member, const Device &device);

} // namespace kweld::jit
