#pragma once

#include "jit/plan/lanes.h"

namespace kweld::jit {

/// How a kernel's lanes are spread over the device's threads.
struct Threads {
  std::vector<passes::Directive> schedule;
  Box global;
  /// Absent where the engine may choose.
  std::optional<Box> local;
  /// Whether some threads run several items, in straight-line code.
  bool has_copies = false;
};

/// `bodies` has the fused code of each lane.
Threads assign_threads(const Layout &layout, llvm::ArrayRef<Lane> lanes,
                       llvm::ArrayRef<llvm::Function *> bodies, Workspace &workspace);

} // namespace kweld::jit
