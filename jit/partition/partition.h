#pragma once

#include "jit/partition/cluster_former.h"

namespace kweld::jit {

struct Partition {
  /// Sets of launches that can each be one kernel, in an order in which they may run.
  std::vector<Launches> parts;
  /// Why some launches did not come together when that was tried.
  std::vector<Cut> cuts;
};

Partition partition(const Graph &graph, ClusterFormer &former, Context &context);

} // namespace kweld::jit
