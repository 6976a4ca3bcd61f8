#pragma once

#include "test/random/pool.h"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace kweld::test {

/// This many consecutive seeds share their kernels and wiring, and differ in sizes, offsets and
/// strides. The later ones meet the plans of the earlier ones, which is what tests the guards.
inline constexpr std::uint64_t seeds_per_wiring = 4;

enum class Lifetime { live, released, promoted_private, promoted_local };

struct RandomMemory {
  std::size_t size = 16;
  bool is_usm = false;
  Lifetime lifetime = Lifetime::live;
};

struct RandomPointer {
  std::size_t memory = 0;
  /// In bytes. The launch stays within `extent` of the offset.
  std::size_t offset = 0;
  std::size_t extent = 0;
  /// In elements. For a grid they are the pitches of rows and slices.
  int stride = 1;
  int base = 0;
};

/// No item of a launch touches what another of its items writes, unless atomically.
struct RandomLaunch {
  const PoolKernel *code = nullptr;
  int dimensions = 1;
  /// Fastest dimension first. `local` is all zero if it is left open.
  std::array<std::size_t, 3> global{1, 1, 1};
  std::array<std::size_t, 3> offset{};
  std::array<std::size_t, 3> local{};
  /// out, a and b.
  std::array<RandomPointer, 3> pointers;
  int n = 1;
  std::uint32_t c = 0;
  bool has_constants = false;
};

struct Sequence {
  std::uint64_t seed = 0;
  std::vector<RandomMemory> memories;
  std::vector<RandomLaunch> launches;
  bool no_barriers = false;
};

/// The same on every machine.
Sequence generate_sequence(std::uint64_t seed);
std::string to_text(const Sequence &sequence);

} // namespace kweld::test
