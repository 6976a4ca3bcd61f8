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

} // namespace kweld::jit
