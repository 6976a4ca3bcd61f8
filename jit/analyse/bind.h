#pragma once

#include "jit/context.h"

namespace kweld::jit {

/// A copy of the kernel that has this launch's arguments and range, or what is wrong with them.
tl::expected<Stage, Obstacle> bind_launch(llvm::Function &kernel, const LaunchShape &launch,
                                          Context &context, Proof &proof);

/// Tells the constant-propagation pass which of the function's values and formulas are fixed.
void attach_constants(llvm::Function &function, Context &context,
                      llvm::ArrayRef<Formula> formulas = {});

} // namespace kweld::jit
