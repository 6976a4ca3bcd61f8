#pragma once

#include "jit/resident/assemble.h"
#include "jit/tiles/sweep.h"

#include <deque>

namespace kweld::jit {

/// Fewer sweeps gain nothing from a tile.
inline constexpr std::size_t least_sweeps = 4;

/// A resident kernel that runs several sweeps on one tile before it moves on.
struct Tiling {
  /// The residence points into these.
  std::deque<Phase> phases;
  Residence residence;
  std::string description;
  /// How often it runs over the fields.
  std::size_t passes = 0;
  Condition pays{1};
};

/// How many of the grid's first sweeps might be tiled, where not all can.
struct Shortfall {
  std::size_t sweeps = 0;
  /// Said of the next one.
  const char *why = "gains nothing from a tile at this size";
};

/// For a CPU: the sweeps run in place, on bands along the last dimension that stay in the cache.
tl::expected<Tiling, Shortfall> tile_in_bands(const Grid &grid, const Graph &graph,
                                              Context &context, Proof &proof);

/// For a GPU: each work-group copies a tile and its halo to local memory, and runs them there.
tl::expected<Tiling, Shortfall> tile_in_local_memory(const Grid &grid, const Graph &graph,
                                                     Context &context, Proof &proof);

} // namespace kweld::jit
