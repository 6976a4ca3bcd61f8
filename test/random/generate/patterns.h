// The ways in which a kernel indexes one pointer, given the element's number.
#pragma once

#include "test/random/generate/traversals.h"

namespace kweld::test {

/// What the host works out for one pointer.
struct Placement {
  /// In elements.
  std::size_t extent;
  std::int64_t stride = 0;
  std::int64_t base = 0;
};

struct Pattern {
  enum Trait : std::uint8_t {
    /// No two element numbers give the same index, so it may be written.
    injective = 1,
    /// It asks about the work-group.
    asks_group = 2,
    /// It needs a converged traversal of one dimension, in which i - L is the group's first item.
    aligned = 4,
    /// Only a group's first item may write it.
    for_group = 8,
    /// It may be updated atomically.
    contended = 16,
    /// The access lies across elements, or within one.
    unaligned = 32,
  };
  /// The counter `t` of a loop around the access.
  enum class Taps : std::uint8_t { one, k, m };

  std::size_t weight;
  unsigned traits;
  Taps taps;
  /// Any of these spellings. i, x and r are the element, its column and its row; I is their type;
  /// s and b are the pointer's own stride and base; k is its constant; g is any number below n.
  std::vector<const char *> forms;
  Placement (*place)(const Domain &domain, std::size_t k, Sizer &sizer);

  [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
};

/// The first is the element's own index.
const std::vector<Pattern> &patterns();

/// Another spelling of `i`, as split by a division and put together again.
std::string respell_element(Dice &dice, const std::map<char, std::string> &texts);

} // namespace kweld::test
