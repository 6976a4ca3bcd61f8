#pragma once

#include "test/random/generate/library.h"

namespace kweld::test {

/// The same on every machine, given the same limits.
Loop generate_loop(std::uint64_t seed, const Limits &limits);

/// The same, for stencils, point sources and sums that repeat step after step.
Loop generate_simulation(std::uint64_t seed, const Limits &limits);

} // namespace kweld::test
