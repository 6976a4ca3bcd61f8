#pragma once

#include "jit/plan/workspace.h"

namespace kweld::jit {

/// Makes a member of each launch, in its simplest form and with its accesses summarized.
void prepare_members(Workspace &workspace);

/// Brings a member's summary up to date after its code was changed. Its code is then final.
void finish_member(Member &member, Workspace &workspace);

} // namespace kweld::jit
