#pragma once

#include <kweld/export.hpp>

#include <cstdint>
#include <map>
#include <string>

namespace kweld {

/// Counts for the whole process, with the meanings that they have in the KWELD_STATS file.
struct statistics {
  std::uint64_t kernels_submitted = 0;
  std::uint64_t kernels_launched = 0;
  std::uint64_t compilations = 0;
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t shared_hits = 0;
  std::uint64_t buffers_internalized = 0;
  /// By the reason's name. No count is zero.
  std::map<std::string, std::uint64_t> refusals;
};

KWELD_API statistics get_statistics();

/// What happened between two moments.
KWELD_API statistics operator-(const statistics &later, const statistics &earlier);

} // namespace kweld
