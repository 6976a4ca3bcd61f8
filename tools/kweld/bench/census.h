#pragma once

#include "tools/kweld/layered/layered_run.h"

namespace kweld::bench {

/// Why a program's launches stay apart, from a run in which the layer described every batch.
struct Census {
  std::uint64_t launches = 0;
  /// Those that a call of the program's, such as a wait or a read, leaves alone in their batch.
  std::uint64_t alone = 0;
  /// Those that are turned away for another reason than a dependence or no gain, by its name.
  std::map<std::string, std::uint64_t> refused;
  /// Whether a program's options let kweld change the last bits of its results.
  bool has_fast_math = false;

  [[nodiscard]] std::uint64_t all_refused() const;
  Census &operator+=(const Census &other);
};

Census take_census(const cli::LayeredRun &run);

} // namespace kweld::bench
