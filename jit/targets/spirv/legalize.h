#pragma once

#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// Rewrites what LLVM's optimizer makes and SPIR-V, its translator or the drivers do not take.
Result<> legalize_for_spirv(llvm::Module &module, bool keep_wrap_flags);

} // namespace kweld::jit
