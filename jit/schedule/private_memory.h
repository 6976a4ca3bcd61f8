#pragma once

#include "jit/schedule/threads.h"

namespace kweld::jit {

/// Whether the device has room for the kernel's private memory. Where items run in turn, a whole
/// work-group's is on one stack, so where the size of groups is free and matters, this fixes a
/// small one.
bool fit_private_memory(llvm::Function &kernel, Threads &threads, const Cluster &cluster,
                        const Context &context, Proof &proof);

} // namespace kweld::jit
