#pragma once

#include "jit/targets/target.h"
#include "runtime/model/program.h"

namespace kweld::jit {

/// Compiles a whole program, unfused, with the arithmetic that its kernels have when fused.
Result<DeviceCode> translate(const Program &program, const Target &target);

} // namespace kweld::jit
