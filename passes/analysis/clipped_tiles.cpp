#include "passes/analysis/tiling.h"

#include "passes/analysis/digits.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

// A test such as `4 * y + i < rows` names an axis of the array. If the accesses that differ only in
// `i` meet each place on that axis once, they are as good as one access whose index is that place.
// Axes are folded in this way until no test is left.

namespace kweld::passes {
namespace {

/// An access that runs once at each point of its atoms' ranges where no bound is negative.
struct Piece {
  Affine offset;
  std::vector<Affine> bounds;
};

bool are_identical(const Affine &left, const Affine &right) {
  const Affine difference = left - right;
  return difference.is_uniform() && difference.constant().is(0);
}

/// The same bound, divided by the common factor of its scales. With it,
/// `4 * i + 3 < n` names an axis of vectors.
Affine in_lowest_terms(Affine bound, Proof &proof) {
  std::int64_t unit = 0;
  for (const Term &term : bound.terms)
    unit = std::gcd(unit, term.scale.as_constant().value_or(0));
  const auto is_multiple = [&](const Term &term) { return proof.assume(term.scale % unit == 0); };
  if (unit <= 1 || !proof.attempt([&] { return llvm::all_of(bound.terms, is_multiple); }))
    return bound;
  Affine divided = Affine::of(divide_down(bound.constant(), unit));
  for (const Term &term : bound.terms)
    divided.terms.push_back({term.atom, term.scale / unit, term.range});
  return divided;
}

class AxisFolder {
public:
  AxisFolder(const Geometry &geometry, bool divides_bounds, Proof &proof)
      : geometry_(geometry), divides_bounds_(divides_bounds), proof_(proof) {}

  std::optional<Interval> prove(llvm::ArrayRef<const Access *> accesses) {
    const Uniform size = accesses[0]->size;
    if (!list_variables(accesses))
      return std::nullopt;
    for (const Access *access : accesses)
      if (!access->size.same_as(size) || !add_piece(*access))
        return std::nullopt;
    narrow_by_shared_bounds();
    while (!pieces_[0].bounds.empty())
      if (!fold_axis(Affine(pieces_[0].bounds.back())))
        return std::nullopt;

    std::vector<Affine> offsets;
    for (const Piece &piece : pieces_) {
      if (!piece.bounds.empty())
        return std::nullopt;
      offsets.push_back(piece.offset);
    }
    const auto is_named = [&](const Term &variable) {
      return offsets[0].find(variable.atom) ||
             proof_.assume(variable.range.low == variable.range.high);
    };
    return llvm::all_of(variables_.terms, is_named) ? run_of(offsets, size) : std::nullopt;
  }

private:
  /// The ids and the counters that tell one execution from another, over their whole ranges.
  bool list_variables(llvm::ArrayRef<const Access *> accesses) {
    for (const Access *access : accesses) {
      note_digits(access->offset);
      for (const Affine &fact : access->scope->facts())
        note_digits(fact);
    }
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      const Uniform &extent = geometry_.extent[dimension];
      if (!proof_.assume(radices_[dimension].fills(extent)))
        return false;
      variables_ = variables_ + Affine::of(item_atom(dimension), {0, extent - 1});
    }
    variables_ = in_parts(variables_);
    const Scope &scope = *accesses[0]->scope;
    for (const auto &[counter, range] : scope.loops())
      variables_ = variables_ + Affine::of(counter, range);
    return llvm::all_of(accesses,
                        [&](const Access *access) { return access->scope->has_same_loops(scope); });
  }

  void note_digits(const Affine &form) {
    for (Radix &radix : radices_)
      radix.cut_for(form, proof_);
  }

  [[nodiscard]] Affine in_parts(Affine form) const {
    for (const Radix &radix : radices_)
      form = radix.split(form);
    return form;
  }

  bool add_piece(const Access &access) {
    const auto has_only_variables = [&](const Affine &form) {
      return llvm::all_of(form.terms, [&](const Term &term) { return variables_.find(term.atom); });
    };
    Piece &piece = pieces_.emplace_back(Piece{in_parts(access.offset), {}});
    for (const Affine &fact : access.scope->facts())
      if (const Affine bound = in_parts(fact); !bound.is_uniform())
        piece.bounds.push_back(divides_bounds_ ? in_lowest_terms(bound, proof_) : bound);
      else if (!proof_.assume(0 <= bound.constant()))
        return false;
    if (!has_only_variables(piece.offset) || !llvm::all_of(piece.bounds, has_only_variables))
      return false;
    llvm::erase_if(piece.bounds, [&, all = piece.bounds](const Affine &bound) {
      return llvm::any_of(all, [&](const Affine &other) { return follows_from(bound, other); });
    });
    return true;
  }

  /// As the test before a loop does from the loop's own, which also has the counter.
  bool follows_from(const Affine &bound, const Affine &other) {
    Affine margin = bound - other;
    for (Term &term : margin.terms)
      term.range = variables_.find(term.atom)->range;
    return bound.terms.size() < other.terms.size() && margin.all_terms_are(Atom::Kind::counter) &&
           proof_.assume_case(0 <= margin.interval().low);
  }

  /// A bound on one variable that all pieces have is part of that variable's range.
  void narrow_by_shared_bounds() {
    for (const Affine &bound : std::vector(pieces_[0].bounds)) {
      const auto is_it = [&](const Affine &each) { return are_identical(each, bound); };
      const auto has_it = [&](const Piece &piece) { return llvm::any_of(piece.bounds, is_it); };
      if (bound.terms.size() != 1 || !llvm::all_of(pieces_, has_it))
        continue;
      const Interval implied = implied_range(bound, bound.terms[0], proof_);
      if (!implied.low.is_defined() && !implied.high.is_defined())
        continue;
      for (Term &variable : variables_.terms)
        if (variable.atom == bound.terms[0].atom)
          variable.range = intersect(variable.range, implied);
      for (Piece &piece : pieces_)
        llvm::erase_if(piece.bounds, is_it);
    }
  }

  /// Replaces the variables of `model` by one for the sum that it bounds.
  bool fold_axis(const Affine &model) {
    const Atom axis{Atom::Kind::counter, ++axes_, this};
    std::vector<Piece> folded;
    std::vector<std::vector<Affine>> places;
    for (Piece &piece : pieces_) {
      auto place = take_axis(piece, model, axis);
      if (!place)
        return false;
      const auto group =
          llvm::find_if(folded, [&](const Piece &each) { return is_like(each, piece); }) -
          folded.begin();
      if (group == std::ssize(folded)) {
        folded.push_back(std::move(piece));
        places.emplace_back();
      }
      places[group].push_back(std::move(*place));
    }

    const auto reach = run_of(places[0], 1);
    const auto reaches_as_far = [&](const std::vector<Affine> &group) {
      const auto own = run_of(group, 1);
      return own && proof_.assume(own->low == reach->low && own->high == reach->high);
    };
    if (!reach || !model.constant().is_defined() ||
        !llvm::all_of(llvm::drop_begin(places), reaches_as_far))
      return false;
    for (const Term &term : model.terms)
      variables_ = variables_.without(term.atom);
    variables_ = variables_ + Affine::of(axis, {reach->low, least(reach->high, model.constant())});
    pieces_ = std::move(folded);
    return true;
  }

  /// Removes the piece's bound that is like `model`, and writes its offset in terms of `axis`.
  /// Gives its place on the axis, which that bound keeps at or below the model's constant.
  std::optional<Affine> take_axis(Piece &piece, const Affine &model, const Atom &axis) {
    const auto bound =
        llvm::find_if(piece.bounds, [&](auto &each) { return has_same_atoms(each, model); });
    if (bound == piece.bounds.end())
      return std::nullopt;
    Affine place = Affine::of(model.constant()) - *bound;
    piece.bounds.erase(bound);

    const Term *first = piece.offset.find(place.terms[0].atom);
    if (!first)
      return std::nullopt;
    const Uniform stride = first->scale / place.terms[0].scale;
    for (const Term &term : place.terms) {
      const Term *own = piece.offset.find(term.atom);
      if (!own || !proof_.assume(own->scale == term.scale * stride) ||
          llvm::any_of(piece.bounds, [&](const Affine &other) { return other.find(term.atom); }))
        return std::nullopt;
      piece.offset = piece.offset.without(term.atom);
    }
    piece.offset = piece.offset + (Affine::of(axis, {}) - Affine::of(place.constant())) * stride;
    return place;
  }

  bool is_like(const Piece &left, const Piece &right) {
    const auto are_equal = [&](const Affine &first, const Affine &second) {
      // Pieces that differ belong to different groups, and no other values would help.
      return proof_.assume_case(first.constant() == second.constant()) &&
             prove_same_terms(first, second, proof_);
    };
    return proof_.attempt([&] {
      return std::ranges::equal(left.bounds, right.bounds, are_equal) &&
             are_equal(left.offset, right.offset);
    });
  }

  /// The run that `width` numbers from each value of each form make up, if they tile one.
  std::optional<Interval> run_of(std::vector<Affine> forms, const Uniform &width) {
    Proof::sort(forms, [](const Affine &form) { return std::pair(form.constant(), 0); });
    Affine all = forms[0];
    for (Term &term : all.terms)
      term.range = variables_.find(term.atom)->range;
    std::vector<Uniform> starts;
    for (const Affine &form : forms) {
      if (!prove_same_terms(form, forms[0], proof_))
        return std::nullopt;
      starts.push_back(form.constant());
    }
    if (!add_unrolled_loops(all, std::move(starts), proof_) || !tiles(all, width, proof_))
      return std::nullopt;
    const Interval run = all.interval() + Interval{0, width - 1};
    return run.low.is_defined() && run.high.is_defined() ? std::optional(run) : std::nullopt;
  }

  const Geometry &geometry_;
  bool divides_bounds_;
  Proof &proof_;
  std::array<Radix, 3> radices_{Radix(0), Radix(1), Radix(2)};
  /// A term for each variable. Only their ranges count; those in the pieces' terms do not.
  Affine variables_;
  std::vector<Piece> pieces_;
  unsigned axes_ = 0;
};

} // namespace

std::optional<Interval> bytes_of_clipped_tiles(llvm::ArrayRef<const Access *> accesses,
                                               const Geometry &geometry, Proof &proof) {
  for (const bool divides_bounds : {false, true})
    if (auto bytes = proof.attempt(
            [&] { return AxisFolder(geometry, divides_bounds, proof).prove(accesses); }))
      return bytes;
  return std::nullopt;
}

} // namespace kweld::passes
