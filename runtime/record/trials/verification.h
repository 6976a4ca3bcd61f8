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

} // namespace kweld::record
