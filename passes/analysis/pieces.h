#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

using Ranges = std::array<Interval, 3>;

/// An access as some of the items make it.
struct Piece {
  Affine offset;
  Ranges items;
};

/// How near to the end of its range an item may be treated unlike the rest.
inline constexpr std::int64_t widest_edge = 4;

/// Clamping, mirroring and wrapping around leave an index without a form. This cuts the items into
/// the interior, which comes first, and single layers along the edges, so that each part has one.
/// Where no cut helps, the one piece is the whole. The stage must just have been summarized.
std::vector<Piece> pieces_of(const Stage &stage, const Access &access, StageContext &context,
                             Proof &proof);

} // namespace kweld::passes
