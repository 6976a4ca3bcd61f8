#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kweld::record {

/// What `--verify` found.
struct Verification {
  std::uint64_t equal = 0;
  /// Plans that cannot run on copies.
  std::uint64_t skipped = 0;
  /// One sentence for each plan that differed.
  std::vector<std::string> differences;
};

/// The time of one step, as its launches and as it is planned.
struct StepTimes {
  std::uint64_t plain_nanoseconds = 0;
  std::uint64_t fused_nanoseconds = 0;
};

} // namespace kweld::record
