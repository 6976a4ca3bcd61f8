#pragma once

#include "runtime/model/device.h"
#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit::opencl_c {

/// Whether a call of this declaration can be written.
bool has_function(const llvm::Function &declaration);

/// Writes the kernels as OpenCL C 1.2, or as a later version if they use what only that has. A
/// variable is named after its value, up to the first dot. `prelude` precedes them.
Result<DeviceCode> write(llvm::Module &module, const Device &device, llvm::StringRef prelude);

} // namespace kweld::jit::opencl_c
