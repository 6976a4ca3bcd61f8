#pragma once

#include "jit/tiles/interior.h"

namespace kweld::jit {

/// A stage in which item `origin + i` runs all the items of `stage` that have `i` in the last of
/// `dimensions`. The interior gets loops of its own.
llvm::Function *write_slices(const Stage &stage, const Interior &interior, unsigned dimensions,
                             const Uniform &origin, Context &context);

} // namespace kweld::jit
