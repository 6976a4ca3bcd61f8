#pragma once

#include "jit/resident/phase.h"
#include "passes/analysis/pieces.h"

#include <map>

namespace kweld::jit {

/// Whether a sweep covers the grid, and not just an edge or a point of it.
inline bool is_whole_sweep(double items, double most_items) { return 4 * items >= most_items; }

/// A cluster as one stage whose items are independent, so that they may run in any order.
struct Sweep : Footprint {
  Launches launches;
  Stage stage;
  /// The memories that it no longer stores to.
  std::vector<std::uint32_t> internalized;
  Uniform bytes_saved;
};

/// One, unless a point or an edge rides in the cluster: that has its own place in a tile. On a CPU,
/// a work-group whose items cooperate becomes one item.
OrWhyNot<std::vector<Sweep>> sweeps_of(const Cluster &cluster, const Graph &graph, Context &context,
                                       Proof &proof);

/// A sweep whose dimensions are the grid's.
struct GridSweep : Sweep {
  /// The number of the sweep that it is, or is a piece of.
  std::size_t source = 0;
  /// One list for each of the stage's accesses. Empty unless its memory is a field.
  std::vector<std::vector<passes::Piece>> pieces;
};

/// Consecutive sweeps over arrays of one shape.
struct Grid {
  /// In the order of rising strides.
  unsigned dimensions = 1;
  std::vector<GridSweep> sweeps;
  /// The fields, which are the memories that some sweep writes. Each has its stride in each
  /// dimension, or 0 where none is known.
  std::map<std::uint32_t, Box> strides;
};

/// Of the first of the sweeps, as many as can be laid over one grid. One that writes along several
/// edges becomes several.
Grid lay_over_grid(llvm::ArrayRef<const Sweep *> sweeps, Context &context, Proof &proof);

} // namespace kweld::jit
