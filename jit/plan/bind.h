#pragma once

#include "jit/plan/workspace.h"

namespace kweld::jit {

/// A copy of the kernel that has this launch's arguments and range, or what is wrong with them.
tl::expected<passes::Stage, passes::Obstacle>
bind_launch(llvm::Function &kernel, const LaunchShape &launch, Workspace &workspace);

/// Tells the constant-propagation pass which of the function's values and formulas are fixed.
void attach_constants(llvm::Function &function, Workspace &workspace,
                      llvm::ArrayRef<Formula> formulas = {});

} // namespace kweld::jit
