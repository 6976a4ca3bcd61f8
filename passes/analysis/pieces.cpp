#include "passes/analysis/pieces.h"

namespace kweld::passes {
namespace {

bool is_plain_form(const Affine &form) {
  return llvm::all_of(form.terms, [](const Term &term) {
    return term.atom.kind == Atom::Kind::item || term.atom.kind == Atom::Kind::counter;
  });
}

Piece piece_within(const Ranges &items, const Stage &stage, const Access &access,
                   StageContext &context, Proof &proof) {
  Scope scope = *access.scope;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    scope.narrow(item_atom(dimension), items[dimension]);
  return {offset_within(scope, stage, access, context, proof), items};
}

unsigned outermost(const Geometry &geometry) {
  return !geometry.extent[2].is(1) ? 2 : !geometry.extent[1].is(1) ? 1 : 0;
}

/// `cut` has a bit for each dimension. Empty unless the interior's form is `known`. Where another
/// part's is not, only the bounds tell where it reaches, and those must not span the rows.
std::vector<Piece> cut_into_pieces(const Ranges &whole, unsigned cut, std::int64_t edge,
                                   llvm::function_ref<bool(const Affine &)> known,
                                   const Stage &stage, const Access &access, StageContext &context,
                                   Proof &proof) {
  std::vector<Ranges> parts{whole};
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const auto [low, high] = whole[dimension];
    if ((cut >> dimension & 1) == 0)
      continue;
    if (!proof.assume_case(low + 2 * edge <= high))
      return {};
    for (std::size_t part = 0, count = parts.size(); part < count; ++part) {
      parts[part][dimension] = {low + edge, high - edge};
      for (std::int64_t layer = 0; layer < edge; ++layer)
        for (const Uniform &index : {low + layer, high - layer}) {
          parts.push_back(parts[part]);
          parts.back()[dimension] = {index, index};
        }
    }
  }
  std::vector<Piece> pieces;
  for (const Ranges &part : parts) {
    pieces.push_back(piece_within(part, stage, access, context, proof));
    const Interval &rows = part[outermost(stage.geometry)];
    if (!known(pieces.back().offset) && (pieces.size() == 1 || !rows.low.same_as(rows.high)))
      return {};
  }
  return pieces;
}

} // namespace

std::vector<Piece> pieces_of(const Stage &stage, const Access &access, StageContext &context,
                             Proof &proof) {
  Ranges whole;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    whole[dimension] = access.scope->range_of(item_atom(dimension));
  std::vector<Piece> pieces;
  const auto cuts = [&](unsigned cut, auto known) {
    for (std::int64_t edge = 1; edge <= widest_edge && pieces.empty() && !known(access.offset);
         ++edge)
      proof.attempt([&] {
        pieces = cut_into_pieces(whole, cut, edge, known, stage, access, context, proof);
        return !pieces.empty();
      });
  };
  for (const unsigned cut : {1, 2, 4, 3, 5, 6, 7})
    cuts(cut, is_plain_form);
  // Bands of rows need to know no more than the row.
  const unsigned last = outermost(stage.geometry);
  cuts(1U << last,
       [&](const Affine &form) { return is_plain_form(form) || form.find(item_atom(last)); });
  if (!pieces.empty())
    return pieces;
  return {{access.offset, whole}};
}

} // namespace kweld::passes
