#pragma once

#include "jit/plan/workspace.h"

#include <map>

namespace kweld::jit {

/// One kernel of one program, before any launch is bound to it.
struct LoadedKernel {
  /// Null if the program could not be read.
  llvm::Function *function = nullptr;
  std::optional<passes::Obstacle> obstacle;
  std::string location;
  bool exact_division = false;
};

using LoadedKernels = std::map<std::pair<std::uint32_t, std::string>, LoadedKernel>;

inline constexpr std::size_t max_kernel_instructions = 20'000;

/// Makes the workspace's module, with each kernel that the request launches as one function.
LoadedKernels load_kernels(Workspace &workspace);

} // namespace kweld::jit
