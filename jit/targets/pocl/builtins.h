#pragma once

#include "runtime/model/device.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// Replaces the calls that PoCL would compute otherwise from SPIR-V than from source, or wrongly.
void lower_builtins_for_pocl(llvm::Module &module, const Device &device);

} // namespace kweld::jit
