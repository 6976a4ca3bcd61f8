#include "passes/analysis/form_reader.h"

#include "passes/analysis/digits.h"

// How the reader takes an index apart, and puts it together again.

namespace kweld::passes {

using namespace llvm;

Affine FormReader::divide(const SCEV *whole, const SCEV *left, const SCEV *right, Part part) {
  const bool is_signed = part != Part::unsigned_quotient;
  const bool is_remainder = part == Part::remainder;
  const Affine dividend = exact(left, is_signed);
  const Affine divisor = exact(right, is_signed);
  const Uniform by = divisor.constant();
  if (!divisor.is_uniform() || !proof_.assume(1 <= by))
    return opaque(whole);
  if (dividend.is_uniform())
    return Affine::of(is_remainder ? dividend.constant() % by : dividend.constant() / by);

  const auto parts = proof_.attempt([&] {
    auto down = divide_down(dividend, by, proof_);
    // Signed division rounds towards zero.
    const bool agrees =
        down &&
        (!is_signed ||
         (down->remainder.is_uniform() && proof_.assume_case(down->remainder.constant() == 0)) ||
         is_never_negative(dividend));
    return agrees ? down : std::nullopt;
  });
  if (parts)
    return is_remainder ? parts->remainder : parts->quotient;
  if (const auto mirrored = proof_.attempt([&] {
        const Affine magnitude = dividend * -1;
        return is_signed && is_never_negative(magnitude) ? divide_down(magnitude, by, proof_)
                                                         : std::nullopt;
      }))
    return (is_remainder ? mirrored->remainder : mirrored->quotient) * -1;
  const Interval range = dividend.interval();
  Affine unknown =
      is_remainder
          ? opaque(whole, true, intersect({least(range.low, 0), unbounded}, {1 - by, by - 1}))
          : opaque(whole, is_signed, {range.low / by, range.high / by});
  opaque_parts_.push_back({unknown.terms[0].atom, is_remainder, dividend, by});
  return unknown;
}

Affine FormReader::low_bits(const Affine &value, const Uniform &power, Affine otherwise) {
  if (auto parts = divide_down(value, power, proof_))
    return join_parts(std::move(parts->remainder));
  opaque_parts_.push_back({otherwise.terms[0].atom, true, value, power});
  return otherwise;
}

Affine FormReader::join_parts(Affine form) {
  form = join_opaque_parts(std::move(form));
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    form = join_digits(std::move(form), dimension);
  for (Term &term : form.terms)
    if (term.atom.names_item() && scope_.narrows(term.atom))
      term.range = scope_.range_of(term.atom);
  return form;
}

/// Recognises `x / n * n + x % n` as `x`.
Affine FormReader::join_opaque_parts(Affine form) {
  for (const OpaquePart &low : opaque_parts_)
    for (const OpaquePart &high : opaque_parts_) {
      const Term *remainder = low.is_remainder ? form.find(low.atom) : nullptr;
      const Term *quotient = remainder && !high.is_remainder ? form.find(high.atom) : nullptr;
      if (quotient && proof_.attempt([&] {
            return proof_.assume_case(low.divisor == high.divisor &&
                                      quotient->scale == remainder->scale * low.divisor) &&
                   prove_same(low.dividend, high.dividend, proof_) &&
                   is_never_negative(low.dividend);
          }))
        return join_opaque_parts(form.without(low.atom).without(high.atom) +
                                 low.dividend * remainder->scale);
    }
  return form;
}

/// Writes a dimension's terms with as few digits as possible: `group * size + local` and
/// `row * width + column` are the item itself.
Affine FormReader::join_digits(Affine form, unsigned dimension) {
  if (count_if(form.terms, [&](const Term &term) { return term.atom.is_digit_of(dimension); }) < 2)
    return form;
  Radix radix(dimension);
  radix.cut_for(form, proof_);
  form = radix.split(form);
  std::optional<Term> below;
  for (const Atom &digit : radix.digits()) {
    const Term *found = form.find(digit);
    const std::optional<Term> low = std::exchange(below, std::nullopt);
    if (!found)
      continue;
    const Term term = *found;
    // Joining would forget what a condition says about either part.
    if (proof_.assume_case(term.scale == 0)) {
      form = form.without(digit);
    } else if (low && !scope_.narrows(low->atom) && !scope_.narrows(digit) &&
               proof_.assume(term.scale == low->scale * (digit.unit / low->atom.unit))) {
      const Atom both = digit_atom(dimension, low->atom.unit, digit.limit);
      below = Term{both, low->scale, scope_.range_of(both)};
      form = form.without(digit).without(low->atom) + Affine::of(both, below->range) * low->scale;
    } else {
      below = term;
    }
  }
  return form;
}

} // namespace kweld::passes
