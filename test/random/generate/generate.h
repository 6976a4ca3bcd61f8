#pragma once

#include "test/random/generate/library.h"

namespace kweld::test {

inline constexpr std::size_t sequences_per_loop = 6;

/// The same on every machine, given the same limits.
Loop generate_loop(std::uint64_t seed, const Limits &limits);

} // namespace kweld::test
