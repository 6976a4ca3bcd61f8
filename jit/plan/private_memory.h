#pragma once

#include "jit/plan/group.h"
#include "jit/plan/threads.h"

namespace kweld::jit {

/// The bytes of the arrays that each work-item has to itself.
std::int64_t private_array_bytes(const llvm::Function &function);

/// Whether the device has room for the kernel's private memory. On a CPU a whole work-group's is on
/// one stack, so where the size of groups is free and matters, this fixes a small one.
bool fit_private_memory(llvm::Function &kernel, Threads &threads, Group &group,
                        const Workspace &workspace);

} // namespace kweld::jit
