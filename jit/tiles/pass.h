#pragma once

#include "jit/tiles/cells.h"
#include "jit/tiles/interior.h"

namespace kweld::jit {

/// How far something reaches below and above the cells that a tile owns.
struct Halo {
  Steps below{};
  Steps above{};

  [[nodiscard]] std::int64_t width(unsigned dimension) const {
    return below[dimension] + above[dimension];
  }
  [[nodiscard]] std::int64_t widest() const { return std::max({width(0), width(1), width(2)}); }
};

/// Consecutive sweeps that run on one tile before the next.
struct Pass {
  std::size_t first = 0;
  /// Where each must run. Absent for one whose stores nobody reads.
  std::vector<std::optional<Halo>> runs;
  Halo halo;
  /// The fields whose earlier values it needs, and how far, and those whose new ones must last.
  std::map<std::uint32_t, Halo> loads;
  llvm::BitVector stores;
  /// The fields that lie in the workspace before it, and after it. One tile must not overwrite what
  /// another has yet to load as its halo, so such a field goes back and forth.
  llvm::BitVector away_before;
  llvm::BitVector away_after;
};

/// Cuts the sweeps into passes whose halos are no wider than `widest`. Empty if that cannot be.
std::vector<Pass> plan_passes(const Cells &cells, std::int64_t widest, bool uses_workspace);

/// The cells of a tile, halo included, and the work-items that share them.
struct TileShape {
  Steps cells{1, 1, 1};
  std::int64_t threads = 1;

  [[nodiscard]] std::int64_t volume() const { return cells[0] * cells[1] * cells[2]; }
};

Box count_tiles(const Cells &cells, const Pass &pass, const TileShape &shape);

/// Where each field's first cell is in local memory.
using Tiles = std::map<std::uint32_t, llvm::Value *>;

/// The cells before and after a tile, which a sweep that runs on all of its cells reaches.
std::int64_t margin_of(const Cells &cells, const TileShape &shape);
Tiles make_tiles(const Cells &cells, const TileShape &shape);

/// A copy of the sweep whose fields lie in the tiles. Its local id is the number of its cell.
Stage body_on_tiles(const PlacedSweep &placed, const Cells &cells, const TileShape &shape,
                    const Tiles &tiles, Context &context);

/// Whether no value in the tiles steers a branch or an address, so that the body may also run on
/// cells whose neighbours are no longer valid.
bool takes_any_values(const Stage &body);

/// A stage with one work-group for each tile. `places` has the fields' offsets in the workspace.
llvm::Function *write_pass(const Cells &cells, const Pass &pass, const TileShape &shape,
                           const std::map<std::uint32_t, Uniform> &places,
                           InteriorFinder &interiors, Context &context);

} // namespace kweld::jit
