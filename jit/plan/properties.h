#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// Settles each memory's promotion from what its accessors ask for.
void resolve_promotions(Workspace &workspace);

/// Whether the group holds every use of a promoted memory, and uses it as the promotion says.
bool honours_promotion(const Group &group, std::uint32_t memory, const Workspace &workspace);

/// Records where a fused group trusted a property, or kept a barrier against `no_barriers`.
void report_properties(const Group &group, Workspace &workspace);

/// Records each promotion that the finished plan did not carry out.
void report_ignored_promotions(const Plan &plan, Workspace &workspace);

/// Whether the members need a barrier between them.
bool needs_barrier(const Verdict &verdict, const Workspace &workspace);

} // namespace kweld::jit
