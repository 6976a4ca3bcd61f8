#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

enum class Direction : std::uint8_t { loads, stores };

/// Whether the touch goes that way and no other.
inline bool goes(const Touch &touch, Direction direction) {
  return direction == Direction::loads ? !touch.writes : !touch.reads;
}

/// A run of bytes that a stage is certain to store (or load), each exactly once by `accesses`.
struct Cover {
  Interval bytes;
  std::vector<const Access *> accesses;
};

/// Whether `later` follows `first` in one block and loads the same bytes, as in `dot(x, x)`.
bool loads_again(const Access &later, const Access &first);

/// The first cover that `suits` accepts, if that is given.
std::optional<Cover> find_cover(const Stage &stage, std::uint32_t memory, Proof &proof,
                                Direction direction = Direction::stores,
                                llvm::function_ref<bool(const Cover &)> suits = nullptr);

/// Whether `cover` holds every byte of `bytes` that lies inside a memory of this size.
bool covers(const Cover &cover, const Interval &bytes, const Uniform &memory_size, Proof &proof);

} // namespace kweld::passes
