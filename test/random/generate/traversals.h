// The ways in which work-items share out the elements. Whichever it is, a kernel's body sees an
// element's number `i`, below the argument `n`, and no two items or iterations see the same one.
#pragma once

#include "test/random/generate/types.h"

namespace kweld::test {

/// What the commands of one sequence have in common. If each went its own way, little would fuse.
struct Shape {
  Triple box{1, 1, 1};
  Triple group{1, 1, 1};
  /// Of the ranges.
  Triple offset{};
  bool has_groups = false;
  std::int64_t stride = 1;
  /// The argument `m`: a few, for whatever a kernel has several of.
  std::size_t several = 1;
};

/// Decides where one command leaves the common shape.
struct Sizer {
  const Shape &shape;
  /// Falls the same way in every sequence of the loop.
  Dice habits;
  Dice &sizes;
  bool is_first;

  /// Both the habit of the loop, and a departure from it that a guard must notice.
  bool strays(std::size_t percent) {
    const bool always = habits.chance(percent);
    return (sizes.chance((percent + 1) / 2) && !is_first) != always;
  }
};

/// The elements of one launch, as `rows` of `w`, in slices of `h` rows. The last row may be short.
struct Domain {
  Range range;
  std::size_t n = 1, w = 1, h = 1, rows = 1;
  /// The greatest number that the index type must hold.
  std::size_t reach = 1;
};

struct Traversal {
  enum Trait : std::uint8_t {
    /// The kernel asks about its work-group.
    grouped = 1,
    /// Every item runs the body once, so it may have barriers.
    converged = 2,
    /// The body is in a loop.
    repeated = 4,
    /// The range must start at zero.
    no_offset = 8,
  };
  /// How many items the launch has.
  enum class Items : std::uint8_t { exact, spare, few, one_for_k, one_for_m };

  std::size_t weight;
  std::size_t dimensions;
  Items items;
  unsigned traits;
  /// I is the index type, k is a constant of the kernel, and b is the body. With more than one
  /// dimension, it also defines `x` and `row`.
  const char *form;

  [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
  /// `group` is all zero if it is left open.
  Domain lay_out(std::size_t k, const Triple &group, Sizer &sizer) const;
};

/// One that has none of the `unwanted` traits.
const Traversal &random_traversal(Dice &dice, std::size_t dimensions, unsigned unwanted);

} // namespace kweld::test
