#pragma once

#include "passes/analysis/affine.h"

#include <vector>

namespace kweld::passes {

/// The work-items of one stage.
struct Geometry {
  Box extent{1, 1, 1};
  /// The work-group size that the launch gave.
  std::optional<Box> local;
};

/// What is known wherever one basic block runs.
class Scope {
public:
  explicit Scope(const Geometry &geometry) : extent_(geometry.extent) {}

  /// The atom's bounds, given those that it has everywhere.
  [[nodiscard]] Interval range_of(const Atom &atom, const Interval &anywhere) const;
  /// The bounds of an item, or of one of its digits.
  [[nodiscard]] Interval range_of(const Atom &atom) const;
  [[nodiscard]] const std::vector<std::pair<Atom, Interval>> &narrowed() const { return ranges_; }
  [[nodiscard]] bool narrows(const Atom &atom) const;

  /// The counter of each loop around the block, and its bounds before any fact narrowed them.
  [[nodiscard]] const std::vector<std::pair<Atom, Interval>> &loops() const { return loops_; }
  [[nodiscard]] bool has_same_loops(const Scope &other) const;

  void narrow(const Atom &atom, const Interval &range);
  void enter_loop(const Atom &counter, const Interval &range);
  /// Records that `fact` is at least zero, and narrows its atoms to match.
  void learn(const Affine &fact, Proof &proof);
  [[nodiscard]] const std::vector<Affine> &facts() const { return facts_; }

  /// Whether the block runs exactly once for each item and iteration at which the facts hold. Those
  /// are all the points within the atoms' bounds if `exact_if` holds.
  [[nodiscard]] bool is_exact() const { return exact && exits_ahead == 0; }
  bool exact = true;
  /// The `break`s that the block stands before. It runs once more than their facts would allow.
  unsigned exits_ahead = 0;
  std::vector<Condition> exact_if;

private:
  Box extent_;
  std::vector<std::pair<Atom, Interval>> ranges_;
  std::vector<std::pair<Atom, Interval>> loops_;
  std::vector<Affine> facts_;
};

/// The bounds that "`fact` is at least zero" puts on one of its terms.
Interval implied_range(const Affine &fact, const Term &term, Proof &proof);

} // namespace kweld::passes
