#pragma once

#include "runtime/model/plan.h"

namespace kweld::record {

/// The first and the last step of a plan that touch a memory.
struct Lifetime {
  std::size_t first = SIZE_MAX;
  std::size_t last = 0;

  [[nodiscard]] bool is_empty() const { return first > last; }
};

/// By memory. A fused step touches only what its kernel takes.
std::vector<Lifetime> lifetimes_under(const Plan &plan, const Request &request);

} // namespace kweld::record
