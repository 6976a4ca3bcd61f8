#pragma once

#include "jit/plan/group.h"
#include "passes/vocabulary.h"

namespace kweld::jit {

/// Directives that move dead memories of these members into private or local memory, where
/// forwarding alone would not remove them.
std::vector<passes::Directive> choose_windows(Group &group, const Members &members,
                                              llvm::ArrayRef<std::uint32_t> dead,
                                              Workspace &workspace);

} // namespace kweld::jit
