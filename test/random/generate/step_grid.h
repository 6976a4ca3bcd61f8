#pragma once

#include "test/random/generate/generate.h"

namespace kweld::test {

inline constexpr std::array extents{"w", "h", "d"};

/// The ways in which a simulation's kernel lays its work-items over the grid.
enum class Items : std::uint8_t {
  exact,
  padded,
  from_groups,
  staged,
  planes,
  transposed,
  flat,
  one,
  column,
  border,
  sums,
  total
};

struct StepGrid {
  /// A test that the cell lies at least `margin` inside the grid.
  [[nodiscard]] std::string is_inside(const std::array<std::string, 3> &at,
                                      std::size_t margin) const;
  /// The statements that give an item its `x`, `y` and `z`.
  [[nodiscard]] std::string find_coordinates(Items items) const;
  [[nodiscard]] Range range_of(Items items, const Triple &size) const;

  std::size_t dimensions = 1;
};

} // namespace kweld::test
