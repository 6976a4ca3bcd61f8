#pragma once

#include "jit/targets/target.h"

namespace kweld::jit {

Result<DeviceCode> emit_ptx(llvm::Module &module, const Target &target);

} // namespace kweld::jit
