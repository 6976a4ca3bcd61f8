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

/// Without a form, only the bounds tell where it reaches, and those must not span the rows.
bool is_bounded(const Piece &piece, const Geometry &geometry) {
  const unsigned last = !geometry.extent[2].is(1) ? 2 : !geometry.extent[1].is(1) ? 1 : 0;
  return is_plain_form(piece.offset) || piece.items[last].low.same_as(piece.items[last].high);
}

/// `cut` has a bit for each dimension. Empty unless the interior has a plain form, and all else is
/// bounded.
std::vector<Piece> cut_into_pieces(const Ranges &whole, unsigned cut, std::int64_t edge,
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
    if (!is_plain_form(pieces[0].offset) || !is_bounded(pieces.back(), stage.geometry))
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
  for (const unsigned cut : {1, 2, 4, 3, 5, 6, 7})
    for (std::int64_t edge = 1; edge <= widest_edge && !is_plain_form(access.offset); ++edge)
      if (proof.attempt([&] {
            pieces = cut_into_pieces(whole, cut, edge, stage, access, context, proof);
            return !pieces.empty();
          }))
        return pieces;
  return {{access.offset, whole}};
}

} // namespace kweld::passes
