#include "passes/analysis/scope.h"

#include "passes/analysis/digits.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {

Interval Scope::range_of(const Atom &atom, const Interval &anywhere) const {
  const auto found = llvm::find_if(ranges_, [&](const auto &each) { return each.first == atom; });
  return found == ranges_.end() ? anywhere : intersect(anywhere, found->second);
}

Interval Scope::range_of(const Atom &atom) const {
  if (atom.kind == Atom::Kind::item)
    return range_of(atom, {0, extent_[atom.dimension] - 1});
  return range_of(atom, digit_range(atom, range_of(item_atom(atom.dimension))));
}

bool Scope::narrows(const Atom &atom) const {
  return llvm::is_contained(llvm::make_first_range(ranges_), atom);
}

void Scope::narrow(const Atom &atom, const Interval &range) {
  const auto found = llvm::find_if(ranges_, [&](const auto &each) { return each.first == atom; });
  if (found == ranges_.end())
    ranges_.emplace_back(atom, range);
  else
    found->second = intersect(found->second, range);
}

bool Scope::has_same_loops(const Scope &other) const {
  return llvm::equal(llvm::make_first_range(loops_), llvm::make_first_range(other.loops_));
}

void Scope::enter_loop(const Atom &counter, const Interval &range) {
  loops_.emplace_back(counter, range);
  narrow(counter, range);
}

void Scope::learn(const Affine &fact, Proof &proof) {
  facts_.push_back(fact);
  const bool bounds_one_item = fact.terms.size() == 1 && fact.terms[0].atom.names_item();
  if (!bounds_one_item) {
    exact_if.push_back(0 <= fact.interval().low);
    exact = exact && !fact.has_opaque_term();
  }
  for (const Term &term : fact.terms) {
    const Interval implied = implied_range(fact, term, proof);
    if (implied.low.is_defined() || implied.high.is_defined())
      narrow(term.atom, implied);
    else
      exact = false;
  }
}

Interval implied_range(const Affine &fact, const Term &term, Proof &proof) {
  const Uniform most = fact.without(term.atom).interval().high;
  if (!most.is_defined())
    return {unbounded, unbounded};
  const bool rises = proof.assume_case(1 <= term.scale);
  const Uniform step = rises ? term.scale : 0 - term.scale;
  if (!rises && !proof.assume_case(1 <= step))
    return {unbounded, unbounded};
  const Uniform limit = divide_down(most, step);
  return rises ? Interval{0 - limit, unbounded} : Interval{unbounded, limit};
}

} // namespace kweld::passes
