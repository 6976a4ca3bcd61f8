#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// A kernel whose formulas are still the workspace's.
struct GeneratedKernel {
  FusedKernel kernel;
  std::vector<ByteRange> worth_specializing;
};

/// Builds the group's kernel, and adds what it relies on to the group's assumptions. `dead` are the
/// memories whose stores need not last.
tl::expected<GeneratedKernel, passes::Obstacle>
generate_kernel(Group &group, llvm::ArrayRef<std::uint32_t> dead, Workspace &workspace);

} // namespace kweld::jit
