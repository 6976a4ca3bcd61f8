#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// A cluster as one kernel in LLVM's IR.
struct ScheduledKernel {
  std::unique_ptr<llvm::Module> module;
  /// It has no code yet, and its formulas are still the context's.
  FusedKernel kernel;
  /// Which thread runs which items, as `SchedulePass` took it.
  std::vector<passes::Directive> threads;
  std::vector<ByteRange> worth_specializing;
};

/// Joins the nodes' bodies, moves dead memories out of global memory, and gives the items to
/// threads.
tl::expected<ScheduledKernel, Cut> schedule(const Cluster &cluster, const Graph &graph,
                                            Context &context, Proof &proof);

} // namespace kweld::jit
