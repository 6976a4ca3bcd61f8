#include "passes/analysis/affine.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {
namespace {

void add_constant(Affine &form, const Uniform &value) {
  const Uniform sum = value.is_constant() ? value + form.literal : unbounded;
  if (sum.is_defined())
    form.literal = *sum.as_constant();
  else
    form.symbolic = form.symbolic + (value.is_constant() ? unbounded : value);
}

} // namespace

Interval operator+(const Interval &left, const Interval &right) {
  return {left.low + right.low, left.high + right.high};
}

Interval operator*(const Interval &interval, const Uniform &scale) {
  const Uniform first = interval.low * scale;
  const Uniform second = interval.high * scale;
  if (!scale.is_constant())
    return {least(first, second), greatest(first, second)};
  return scale.as_constant() < 0 ? Interval{second, first} : Interval{first, second};
}

Interval intersect(const Interval &left, const Interval &right) {
  const auto tighter = [](const Uniform &first, const Uniform &second, auto choose) {
    if (!first.is_defined() || !second.is_defined())
      return first.is_defined() ? first : second;
    return choose(first, second);
  };
  return {tighter(left.low, right.low, greatest), tighter(left.high, right.high, least)};
}

Affine Affine::of(const Uniform &value) {
  Affine form;
  add_constant(form, value);
  return form;
}

bool Affine::all_terms_are(Atom::Kind kind) const {
  return llvm::all_of(terms, [&](const Term &term) { return term.atom.kind == kind; });
}

bool Affine::has_opaque_term() const {
  return llvm::any_of(terms, [](const Term &term) { return term.atom.is_opaque(); });
}

const Term *Affine::find(const Atom &atom) const {
  const auto *term = llvm::find_if(terms, [&](const Term &each) { return each.atom == atom; });
  return term == terms.end() ? nullptr : term;
}

Affine Affine::without(const Atom &atom) const {
  Affine rest = *this;
  llvm::erase_if(rest.terms, [&](const Term &term) { return term.atom == atom; });
  return rest;
}

Interval Affine::interval() const {
  Interval sum{constant(), constant()};
  for (const Term &term : terms)
    sum = sum + term.range * term.scale;
  return sum;
}

Affine operator+(Affine left, const Affine &right) {
  for (const Term &term : right.terms) {
    auto *match = llvm::find_if(left.terms, [&](Term &each) { return each.atom == term.atom; });
    if (match == left.terms.end())
      left.terms.push_back(term);
    else
      match->scale = match->scale + term.scale;
  }
  llvm::erase_if(left.terms, [](const Term &term) { return term.scale.is(0); });
  add_constant(left, right.symbolic);
  add_constant(left, right.literal);
  return left;
}

Affine operator*(Affine form, const Uniform &scale) {
  Affine product = Affine::of(form.symbolic * scale) + Affine::of(scale * form.literal);
  for (Term &term : form.terms)
    term.scale = term.scale * scale;
  if (!scale.is(0))
    product.terms = std::move(form.terms);
  return product;
}

Affine operator-(const Affine &left, const Affine &right) {
  Affine negated = right * -1;
  // Subtracting directly lets equal formulas cancel.
  Affine rest = left;
  for (Term &term : rest.terms)
    if (const Term *match = right.find(term.atom)) {
      term.scale = term.scale - match->scale;
      negated = negated.without(term.atom);
    }
  rest.symbolic = 0;
  negated.symbolic = 0;
  return rest + negated + Affine::of(left.symbolic - right.symbolic);
}

bool has_same_atoms(const Affine &left, const Affine &right) {
  return left.terms.size() == right.terms.size() &&
         llvm::all_of(left.terms, [&](const Term &term) { return right.find(term.atom); });
}

bool prove_same_terms(const Affine &left, const Affine &right, Proof &proof) {
  return has_same_atoms(left, right) && llvm::all_of(left.terms, [&](const Term &term) {
           return proof.assume(term.scale == right.find(term.atom)->scale);
         });
}

bool prove_same(const Affine &left, const Affine &right, Proof &proof) {
  return proof.attempt([&] {
    return prove_same_terms(left, right, proof) &&
           proof.assume(left.constant() == right.constant());
  });
}

std::optional<GroupShape> fixed_shape(const Box &group, Proof &proof) {
  GroupShape shape{};
  for (const auto &[fixed, size] : llvm::zip(shape, group))
    if (fixed = proof.fix(size).value_or(0); fixed < 1)
      return std::nullopt;
  return shape;
}

Uniform volume(const Box &box) { return box[0] * box[1] * box[2]; }

bool same_box(const Box &left, const Box &right) {
  return left[0].same_as(right[0]) && left[1].same_as(right[1]) && left[2].same_as(right[2]);
}

std::optional<Affine> linearize(const Affine &form, const Box &box, Proof &proof) {
  if (box[1].is(1) && box[2].is(1))
    return form;
  const Term *first = form.find(item_atom(0));
  if (!first)
    return std::nullopt;
  Affine rest = form.without(first->atom);
  Interval range = first->range;
  Uniform stride = 1;
  for (unsigned dimension = 1; dimension < 3; ++dimension) {
    stride = stride * box[dimension - 1];
    const Term *term = form.find(item_atom(dimension));
    if (!(term ? proof.assume(term->scale == first->scale * stride)
               : proof.assume(box[dimension] == 1)))
      return std::nullopt;
    if (term) {
      range = range + term->range * stride;
      rest = rest.without(term->atom);
    }
  }
  if (llvm::any_of(rest.terms, [](const Term &term) { return term.atom.names_item(); }))
    return std::nullopt;
  return rest + Affine::of(first->atom, range) * first->scale;
}

} // namespace kweld::passes
