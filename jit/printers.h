#pragma once

#include "jit/partition/partition.h"
#include "jit/schedule/schedule.h"

namespace kweld::jit {

// What each phase returns, as text. Sizes are those of the sample.

std::string to_text(const llvm::Module &module);
std::string to_text(const Graph &graph);
std::string to_text(const Partition &partition);
std::string to_text(const Cluster &cluster);
std::string to_text(const ScheduledKernel &scheduled);

/// The code of the cluster's launches, before they are fused.
std::string stages_as_text(const Cluster &cluster, const Request &request);

} // namespace kweld::jit
