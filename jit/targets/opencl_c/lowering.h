#pragma once

#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit::opencl_c {

/// Leaves only instructions that have a statement, and blocks that follow their dominators.
Result<> lower(llvm::Module &module);

} // namespace kweld::jit::opencl_c
