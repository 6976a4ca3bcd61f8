#pragma once

#include "jit/schedule/components.h"

namespace kweld::jit {

/// How a kernel's components are spread over the device's threads.
struct Threads {
  std::vector<passes::Directive> schedule;
  Box global;
  /// Absent where the engine may choose.
  std::optional<Box> local;
  /// Whether some threads run several items, in straight-line code.
  bool is_coarsened = false;
};

/// `bodies` has the fused code of each component.
Threads assign_threads(const Layout &layout, llvm::ArrayRef<Component> components,
                       llvm::ArrayRef<llvm::Function *> bodies, Context &context, Proof &proof);

/// Whether the device has room for the kernel's private memory. Where items run in turn, a whole
/// work-group's is on one stack, so where the size of groups is free and matters, this fixes a
/// small one.
bool fit_private_memory(llvm::Function &kernel, Threads &threads, const Cluster &cluster,
                        const Context &context, Proof &proof);

} // namespace kweld::jit
