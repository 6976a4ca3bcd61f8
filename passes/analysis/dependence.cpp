#include "passes/analysis/dependence.h"

#include "passes/analysis/digits.h"
#include "passes/rules.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {
namespace {

/// One access, as the test sees it.
struct Side {
  Affine offset;
  Uniform size;
  /// Null where the items were renumbered, so that the scope's bounds no longer apply.
  const Scope *scope;
};

/// One addend of the difference between two addresses: `stride` times a number within `delta`.
struct Digit {
  Uniform stride;
  Interval delta;
  /// Set where the number is the difference of this atom between the two work-items.
  std::optional<Atom> owner;
};

/// Shows that equal addresses imply equal owners, by reading the address as a number in a mixed
/// radix: where each stride exceeds all that the smaller ones can add, the digits must be equal.
class OwnerProof {
public:
  OwnerProof(Side first, Side second, const Box *local, Proof &proof)
      : first_(std::move(first)), second_(std::move(second)), local_(local), proof_(proof) {}

  bool succeeds() {
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      use_one_basis(dimension);
    pair_terms();
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (!is_determined(dimension))
        return false;
    return strides_dominate();
  }

private:
  void use_one_basis(unsigned dimension) {
    const Uniform owner_size = local_ ? (*local_)[dimension] : 1;
    Radix radix(dimension);
    radix.cut_at(owner_size, proof_);
    radix.cut_for(first_.offset, proof_);
    radix.cut_for(second_.offset, proof_);
    for (Side *side : {&first_, &second_})
      side->offset = radix.split(side->offset);
    const std::vector<Atom> digits = radix.digits();
    owners_[dimension] = llvm::ArrayRef(digits).drop_front(*radix.digits_below(owner_size));
  }

  bool is_owner(const Atom &left, const Atom &right) {
    return left.names_item() && left == right && llvm::is_contained(owners_[left.dimension], left);
  }

  void pair_terms() {
    auto mine = first_.offset.terms;
    auto theirs = second_.offset.terms;
    for (const bool owners : {true, false})
      llvm::erase_if(mine, [&](const Term &left) {
        auto *right = llvm::find_if(theirs, [&](const Term &each) {
          return owners ? is_owner(left.atom, each.atom) && proof_.assume(left.scale == each.scale)
                        : proof_.assume_case(left.scale == each.scale);
        });
        if (right == theirs.end())
          return false;
        add_digit(left.scale, left.range + right->range * -1,
                  owners ? std::optional(left.atom) : std::nullopt);
        theirs.erase(right);
        return true;
      });
    for (const Term &term : mine)
      add_digit(term.scale, term.range, std::nullopt);
    for (const Term &term : theirs)
      add_digit(term.scale, term.range * -1, std::nullopt);
  }

  void add_digit(const Uniform &scale, const Interval &delta, const std::optional<Atom> &owner) {
    if (proof_.assume_case(scale <= -1))
      digits_.push_back({0 - scale, delta * -1, owner});
    else
      digits_.push_back({scale, delta, owner});
  }

  bool is_determined(unsigned dimension) {
    const auto is_known = [&](const Atom &atom) { return is_determined(atom); };
    return proof_.attempt([&] { return llvm::all_of(owners_[dimension], is_known); }) ||
           is_known(item_atom(dimension));
  }

  /// An atom is the same on both sides if it is a digit, or can take only one value.
  bool is_determined(const Atom &atom) {
    if (llvm::any_of(digits_, [&](const Digit &digit) { return digit.owner == atom; }))
      return true;
    if (atom.dimension > 0 && !first_.scope)
      return true;
    if (!first_.scope)
      return false;
    const Interval mine = first_.scope->range_of(atom);
    const Interval theirs = second_.scope->range_of(atom);
    return proof_.assume(mine.high <= theirs.low && theirs.high <= mine.low);
  }

  bool strides_dominate() {
    Proof::sort(digits_,
                [](const Digit &digit) { return std::pair(digit.stride, digit.delta.high); });
    const auto lowest_owner =
        llvm::find_if(digits_, [](const Digit &digit) { return digit.owner.has_value(); });
    if (lowest_owner == digits_.end())
      return true;

    // A constant that is a whole number of a loop's strides belongs to that loop's digit.
    Uniform constant = (first_.offset - second_.offset).constant();
    for (Digit &digit : llvm::reverse(llvm::make_range(lowest_owner, digits_.end())))
      if (const Uniform whole = constant / digit.stride;
          !digit.owner && !constant.is(0) && whole.is_defined()) {
        constant = constant - digit.stride * whole;
        digit.delta = digit.delta + Interval{whole, whole};
      }

    Interval below{constant - (second_.size - 1), constant + (first_.size - 1)};
    for (auto digit = digits_.begin(); digit != digits_.end(); ++digit) {
      if (digit >= lowest_owner &&
          !(proof_.assume(below.high <= digit->stride - 1 && 1 - digit->stride <= below.low)))
        return false;
      below = below + digit->delta * digit->stride;
    }
    // Addresses wrap at 64 bits, and a stride that the user chooses could reach that far.
    return digits_.back().stride.is_constant() || proof_.assume(below.low <= below.high);
  }

  Side first_;
  Side second_;
  const Box *local_;
  Proof &proof_;
  /// The digits of each dimension that tell one owner from another.
  std::array<std::vector<Atom>, 3> owners_;
  std::vector<Digit> digits_;
};

/// Turns the terms that take a single value in the sample into constants.
Affine fold_single_values(const Affine &form, Proof &proof) {
  Affine folded = form;
  for (const Term &term : form.terms)
    if (term.range.low.is_defined() && proof.assume_case(term.range.high == term.range.low))
      folded = folded.without(term.atom) + Affine::of(term.scale * term.range.low);
  return folded;
}

Uniform size_of(const Access &access) { return enforced(Rule::access_size) ? access.size : 1; }

bool have_same_owner(const Access &first, const Access &second,
                     const Correspondence &correspondence, const Box *local, Proof &proof) {
  const auto prove = [&](const Affine &mine, const Affine &theirs) {
    if (!correspondence.boxes)
      return OwnerProof({mine, size_of(first), first.scope.get()},
                        {theirs, size_of(second), second.scope.get()}, local, proof)
          .succeeds();
    const auto left = linearize(mine, correspondence.boxes->first, proof);
    const auto right = linearize(theirs, correspondence.boxes->second, proof);
    return left && right &&
           OwnerProof({*left, size_of(first), nullptr}, {*right, size_of(second), nullptr}, nullptr,
                      proof)
               .succeeds();
  };
  return proof.attempt([&] { return prove(first.offset, second.offset); }) || proof.attempt([&] {
    return prove(first.bounded_offset, second.bounded_offset);
  }) || proof.attempt([&] {
    return prove(fold_single_values(first.offset, proof), fold_single_values(second.offset, proof));
  });
}

bool lies_below(const Interval &lower, const Interval &upper, Proof &proof) {
  return proof.assume(lower.high + 1 <= upper.low && lower.low <= upper.high);
}

bool has_term(const Access &access, Atom::Kind kind) {
  return llvm::any_of(access.offset.terms,
                      [&](const Term &term) { return term.atom.kind == kind; });
}

} // namespace

Overlap classify(const Access &first, const Access &second, const Correspondence &correspondence,
                 Proof &proof) {
  if (have_same_owner(first, second, correspondence, nullptr, proof))
    return Overlap::same_item;
  if (lies_below(first.bytes(), second.bytes(), proof) ||
      lies_below(second.bytes(), first.bytes(), proof))
    return Overlap::nobody;
  if (correspondence.local && !correspondence.boxes &&
      have_same_owner(first, second, correspondence, &*correspondence.local, proof))
    return Overlap::same_group;
  return Overlap::anybody;
}

bool may_conflict(const Access &first, const Access &second) {
  const Touch &earlier = first.touch;
  const Touch &later = second.touch;
  return first.memory == second.memory &&
         ((earlier.writes && later.reads && enforced(Rule::read_after_write)) ||
          (earlier.reads && later.writes && enforced(Rule::write_after_read)) ||
          (earlier.writes && later.writes && enforced(Rule::write_after_write)));
}

Reason reason_for(const Access &first, const Access &second) {
  if (first.touch.atomic || second.touch.atomic)
    return Reason::atomic_dependence;
  if (has_term(first, Atom::Kind::wrapped) || has_term(second, Atom::Kind::wrapped))
    return Reason::index_may_wrap;
  const auto is_unknown = [](const Access &access) {
    return has_term(access, Atom::Kind::opaque) || !access.bytes().high.is_defined();
  };
  return is_unknown(first) || is_unknown(second) ? Reason::unknown_index
                                                 : Reason::cross_item_dependence;
}

bool items_are_independent(const Stage &stage, Proof &proof) {
  for (const Access &write : stage.accesses)
    for (const Access &other : stage.accesses)
      if (write.touch.writes && write.memory == other.memory &&
          classify(write, other, {}, proof) > Overlap::same_item)
        return false;
  return true;
}

} // namespace kweld::passes
