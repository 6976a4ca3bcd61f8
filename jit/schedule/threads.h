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
  /// Whether each thread runs a whole work-group of the cluster.
  bool is_serial = false;
};

/// Whether the driver launches a kernel, or a resident kernel runs it.
enum class Placement : std::uint8_t { launch, phase };

/// `bodies` has the fused code of each component.
Threads assign_threads(const Cluster &cluster, llvm::ArrayRef<Component> components,
                       llvm::ArrayRef<llvm::Function *> bodies, Placement placement,
                       Context &context, Proof &proof);

/// Whether the node's items need no more of a work-group than local memory and barriers that they
/// all reach, and wait for no other group.
bool has_portable_groups(const Node *node);

/// A copy of the cluster's `body` in which each item runs one whole work-group.
std::optional<Stage> with_groups_as_items(const Cluster &cluster, llvm::Function &body,
                                          Context &context, Proof &proof);

/// For a CPU: threads that each run one work-group of `body`. Absent where the driver had better do
/// that, or must.
std::optional<Threads> in_serial_groups(const Cluster &cluster, llvm::Function &body,
                                        Placement placement, Context &context, Proof &proof);

/// Whether the device has room for the kernel's private memory. Where items run in turn, a whole
/// work-group's is on one stack, so where the size of groups is free and matters, this fixes a
/// small one.
bool fit_private_memory(llvm::Function &kernel, Threads &threads, const Cluster &cluster,
                        const Context &context, Proof &proof);

} // namespace kweld::jit
