#pragma once

#include "passes/analysis/proof.h"

#include <llvm/ADT/SmallVector.h>

#include <array>

namespace kweld::passes {

/// Both ends belong to it. Either may be `unbounded`.
struct Interval {
  Uniform low;
  Uniform high;
};

Interval operator+(const Interval &left, const Interval &right);
Interval operator*(const Interval &interval, const Uniform &scale);
Interval intersect(const Interval &left, const Interval &right);

/// A variable of an index: something that differs between work-items or between iterations.
struct Atom {
  enum class Kind : std::uint8_t {
    item,
    digit,   ///< `item % limit / unit`, as a group id, a local id, a row or a column is.
    counter, ///< The iterations that a loop has finished.
    opaque,  ///< Only its bounds are known.
    wrapped, ///< Opaque because it overflows its type at the sample's sizes.
  };
  Kind kind = Kind::item;
  /// For an opaque atom, whether it is read as signed.
  unsigned dimension = 0;
  /// The loop or the expression that it stands for.
  const void *source = nullptr;
  Uniform unit = 1;
  /// A multiple of `unit`, or the constant 0 for an item's highest digit.
  Uniform limit;

  [[nodiscard]] bool names_item() const { return kind <= Kind::digit; }
  [[nodiscard]] bool is_digit_of(unsigned of) const { return names_item() && dimension == of; }
  [[nodiscard]] bool is_opaque() const { return kind >= Kind::opaque; }
  bool operator==(const Atom &other) const {
    return kind == other.kind && dimension == other.dimension && source == other.source &&
           unit.same_as(other.unit) && limit.same_as(other.limit);
  }
};

inline Atom item_atom(unsigned dimension) { return {Atom::Kind::item, dimension}; }
/// An item is its own only digit.
inline Atom digit_atom(unsigned dimension, const Uniform &unit, const Uniform &limit = 0) {
  return {unit.is(1) && limit.is(0) ? Atom::Kind::item : Atom::Kind::digit, dimension, nullptr,
          unit, limit};
}

struct Term {
  Atom atom;
  Uniform scale;
  Interval range;
};

/// The sum of its terms, `symbolic` and `literal`, over the integers: nothing wraps.
struct Affine {
  llvm::SmallVector<Term, 2> terms;
  Uniform symbolic;
  std::int64_t literal = 0;

  static Affine of(const Uniform &value);
  static Affine of(const Atom &atom, const Interval &range) { return {{{atom, 1, range}}}; }

  [[nodiscard]] Uniform constant() const { return symbolic + literal; }
  [[nodiscard]] bool is_uniform() const { return terms.empty(); }
  [[nodiscard]] bool only_items() const { return all_terms_are(Atom::Kind::item); }
  [[nodiscard]] bool all_terms_are(Atom::Kind kind) const;
  [[nodiscard]] bool has_opaque_term() const;
  [[nodiscard]] const Term *find(const Atom &atom) const;
  [[nodiscard]] Affine without(const Atom &atom) const;
  [[nodiscard]] Interval interval() const;
};

Affine operator+(Affine left, const Affine &right);
Affine operator*(Affine form, const Uniform &scale);
Affine operator-(const Affine &left, const Affine &right);

bool has_same_atoms(const Affine &left, const Affine &right);
/// Whether the forms have the same atoms, with scales that are equal.
bool prove_same_terms(const Affine &left, const Affine &right, Proof &proof);
/// The same, and their constants too. It assumes nothing if they differ.
bool prove_same(const Affine &left, const Affine &right, Proof &proof);

/// The extents of a box of work-items. Unused dimensions have extent 1.
using Box = std::array<Uniform, 3>;

using GroupShape = std::array<std::int64_t, 3>;

/// Assumes that a work-group has the size that it has in the sample.
std::optional<GroupShape> fixed_shape(const Box &group, Proof &proof);

Uniform volume(const Box &box);
bool same_box(const Box &left, const Box &right);

/// The form in terms of the item's number in `box`, held in dimension 0, where it has one.
std::optional<Affine> linearize(const Affine &form, const Box &box, Proof &proof);

} // namespace kweld::passes
