#pragma once

#include "jit/partition/partition.h"

namespace kweld::jit {

/// Consecutive parts that run as one resident kernel, in spite of the dependences between them.
struct Span {
  std::size_t first_part = 0;
  std::size_t parts = 0;
  Step step;
};

/// Tiles in time what can be, and makes resident what gains by that. The spans are in order. Their
/// refusals and the values worth specializing go into `plan`.
std::vector<Span> compile_spans(const Partition &partition, const Graph &graph,
                                ClusterFormer &former, Context &context, Proof &proof, Plan &plan);

} // namespace kweld::jit
