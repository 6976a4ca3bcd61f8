#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// A run of bytes that a stage is certain to write, each of them exactly once by `stores`.
struct Cover {
  Interval bytes;
  std::vector<const Access *> stores;
};

std::optional<Cover> find_cover(const Stage &stage, std::uint32_t memory, Assumptions &assumptions);

/// Whether `cover` holds every byte of `bytes` that lies inside a memory of this size.
bool covers(const Cover &cover, const Interval &bytes, const Uniform &memory_size,
            Assumptions &assumptions);

} // namespace kweld::passes
