#pragma once

#include "jit/targets/target.h"

// Why two runs of a kernel may give other bytes though neither is wrong.

namespace kweld::jit {

/// Whether the order in which work-items reach the kernel's atomics can show in its results.
bool depends_on_order(llvm::Function &kernel);

/// Whether kweld's build of the kernel may differ from the driver's in last bits.
bool is_inexact(llvm::Function &kernel, const Target &target, bool relaxed_math);

} // namespace kweld::jit
