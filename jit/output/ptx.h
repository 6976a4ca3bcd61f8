#pragma once

#include "runtime/model/device.h"
#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

Result<DeviceCode> emit_ptx(llvm::Module &module, const Device &device);
bool ptx_provides(const llvm::Function &declaration);

} // namespace kweld::jit
