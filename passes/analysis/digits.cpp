#include "passes/analysis/digits.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {
namespace {

Condition is_multiple(const Uniform &value, const Uniform &divisor) {
  return value.is(0) || value.same_as(divisor) ? Condition(1) : value % divisor == 0;
}

/// Of a multiple by its positive divisor.
Uniform ratio_of(const Uniform &value, const Uniform &divisor) {
  if (value.is(0))
    return 0;
  return value.same_as(divisor) ? 1 : value / divisor;
}

/// The bounds of `digit`, a part of `whole` that counts `weight` there.
Interval range_within(const Atom &digit, bool is_highest, const Interval &whole,
                      const Uniform &weight) {
  if (!is_highest)
    return {0, ratio_of(digit.limit, digit.unit) - 1};
  return {whole.low.is(0) ? 0 : whole.low / weight, whole.high / weight};
}

/// Cuts a digit whose term grows past the divisor in two, and gives each part to its side.
bool cut_at_divisor(const Term &term, const Uniform &divisor, Division &parts, Proof &proof) {
  const Atom &atom = term.atom;
  if (!atom.names_item())
    return false;
  const bool falls = proof.assume_case(term.scale <= -1);
  const Uniform step = falls ? 0 - term.scale : term.scale;
  if (proof.assume_case(step * term.range.high + 1 <= divisor))
    return false;
  const Uniform steps = divisor / step;
  const Uniform place = atom.unit * steps;
  if (!proof.assume_case(1 <= step && is_multiple(divisor, step) && is_multiple(atom.limit, place)))
    return false;
  const Atom high = digit_atom(atom.dimension, place, atom.limit);
  const Atom low = digit_atom(atom.dimension, atom.unit, place);
  parts.quotient = parts.quotient +
                   Affine::of(high, range_within(high, true, term.range, steps)) * (falls ? -1 : 1);
  parts.remainder = parts.remainder + Affine::of(low, {0, steps - 1}) * term.scale;
  return true;
}

std::optional<Division> divide_terms(const Affine &dividend, const Uniform &divisor, Proof &proof) {
  Division parts{{}, Affine::of(dividend.literal)};
  if (proof.assume_case(is_multiple(dividend.symbolic, divisor)))
    parts.quotient = Affine::of(ratio_of(dividend.symbolic, divisor));
  else
    parts.remainder = parts.remainder + Affine::of(dividend.symbolic);
  for (const Term &term : dividend.terms) {
    const Affine alone = Affine::of(term.atom, term.range);
    if (proof.assume_case(is_multiple(term.scale, divisor)))
      parts.quotient = parts.quotient + alone * ratio_of(term.scale, divisor);
    else if (!cut_at_divisor(term, divisor, parts, proof))
      parts.remainder = parts.remainder + alone * term.scale;
  }

  const Interval rest = parts.remainder.interval();
  if (proof.assume_case(0 <= rest.low && rest.high <= divisor - 1))
    return parts;
  const Uniform carry = divide_down(rest.low, divisor);
  if (!proof.assume_case(rest.high - carry * divisor <= divisor - 1))
    return std::nullopt;
  return Division{parts.quotient + Affine::of(carry),
                  parts.remainder - Affine::of(carry * divisor)};
}

} // namespace

Interval digit_range(const Atom &digit, const Interval &item) {
  return range_within(digit, digit.limit.is(0), item, digit.unit);
}

bool Radix::cut_at(const Uniform &place, Proof &proof) {
  if (digits_below(place))
    return true;
  for (auto &formulas : places_)
    if (proof.assume_case(place == formulas[0])) {
      formulas.push_back(place);
      return true;
    }
  for (std::size_t below = 0; below <= places_.size(); ++below)
    if (proof.assume_case(is_multiple(place, below == 0 ? 1 : places_[below - 1][0]) &&
                          is_multiple(below == places_.size() ? 0 : places_[below][0], place))) {
      places_.insert(places_.begin() + static_cast<std::ptrdiff_t>(below), {place});
      return true;
    }
  return false;
}

bool Radix::cut_for(const Affine &form, Proof &proof) {
  bool all_fit = true;
  for (const Term &term : form.terms)
    if (term.atom.is_digit_of(dimension_))
      all_fit = cut_at(term.atom.unit, proof) && cut_at(term.atom.limit, proof) && all_fit;
  return all_fit;
}

std::vector<Atom> Radix::digits() const {
  std::vector<Atom> digits;
  Uniform unit = 1;
  for (const auto &formulas : places_) {
    digits.push_back(digit_atom(dimension_, unit, formulas[0]));
    unit = formulas[0];
  }
  digits.push_back(digit_atom(dimension_, unit));
  return digits;
}

std::optional<std::size_t> Radix::digits_below(const Uniform &place) const {
  if (place.is(1) || place.is(0))
    return place.is(1) ? 0 : places_.size() + 1;
  for (const auto &[index, formulas] : llvm::enumerate(places_))
    if (llvm::any_of(formulas, [&](const Uniform &each) { return each.same_as(place); }))
      return index + 1;
  return std::nullopt;
}

Condition Radix::fills(const Uniform &extent) const {
  return 1 <= extent && is_multiple(extent, places_.empty() ? 1 : places_.back()[0]);
}

Affine Radix::split(const Affine &form) const {
  const std::vector<Atom> all = digits();
  Affine rest = form;
  Affine parts;
  for (const auto &[atom, scale, range] : form.terms) {
    const auto first = atom.is_digit_of(dimension_) ? digits_below(atom.unit) : std::nullopt;
    const auto end = first ? digits_below(atom.limit) : std::nullopt;
    if (!end)
      continue;
    rest = rest.without(atom);
    for (std::size_t i = *first; i < *end; ++i) {
      const Uniform weight = ratio_of(all[i].unit, all[*first].unit);
      parts = parts + Affine::of(all[i], range_within(all[i], i + 1 == *end, range, weight)) *
                          (scale * weight);
    }
  }
  return rest + parts;
}

std::optional<Division> divide_down(const Affine &dividend, const Uniform &divisor, Proof &proof) {
  return proof.attempt([&] { return divide_terms(dividend, divisor, proof); });
}

} // namespace kweld::passes
