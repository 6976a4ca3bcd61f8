#pragma once

#include "jit/plan/workspace.h"

namespace kweld::jit {

/// Turns the workspace's assumptions into the plan's guards, and gives the plan a table of only
/// the formulas that it uses.
void add_guards_and_formulas(Plan &plan, Workspace &workspace);

} // namespace kweld::jit
