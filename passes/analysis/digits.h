#pragma once

#include "passes/analysis/affine.h"

#include <vector>

// Group and local ids, rows and columns are all digits of a work-item's index in some mixed radix.
// Forms whose digits share a radix can be added, compared and divided without losing anything.

namespace kweld::passes {

/// The bounds of a digit, given the item's.
Interval digit_range(const Atom &digit, const Interval &item);

/// The places at which one dimension's item is cut into digits. Each divides the next.
class Radix {
public:
  explicit Radix(unsigned dimension) : dimension_(dimension) {}

  /// Adds a place, which must be positive, if it fits between the others.
  bool cut_at(const Uniform &place, Proof &proof);
  /// Adds both ends of each of the form's digits. Returns whether they all fit.
  bool cut_for(const Affine &form, Proof &proof);

  /// The lowest first.
  [[nodiscard]] std::vector<Atom> digits() const;
  /// How many digits lie below a place, if that was added.
  [[nodiscard]] std::optional<std::size_t> digits_below(const Uniform &place) const;
  /// That all combinations of the digits occur in a range of this extent, and that there are some.
  [[nodiscard]] Condition fills(const Uniform &extent) const;
  /// The form in these digits. A term with an end that is no place here stays as it is.
  [[nodiscard]] Affine split(const Affine &form) const;

private:
  unsigned dimension_;
  /// Rising. Each has every formula that is assumed to be equal to it.
  std::vector<llvm::SmallVector<Uniform, 2>> places_;
};

struct Division {
  Affine quotient;
  Affine remainder;
};

/// Divides by a positive number and rounds down. That gives forms if, once digits are cut where
/// they reach the divisor, the terms that it does not divide stay between two of its multiples.
std::optional<Division> divide_down(const Affine &dividend, const Uniform &divisor, Proof &proof);

} // namespace kweld::passes
