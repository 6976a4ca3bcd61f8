#pragma once

#include "test/random/generate/kernel.h"

namespace kweld::test {

/// The driver's builds are most of a test's cost, so this many consecutive seeds share programs.
inline constexpr std::uint64_t seeds_per_library = 16;

/// Programs that use the same names for different functions, tables and kernels.
struct Library {
  Theme theme;
  std::vector<Source> sources;
  /// A fill and a copy are among them.
  std::vector<Kernel> kernels;
};

Library generate_library(std::uint64_t seed, const Limits &limits);

} // namespace kweld::test
