#pragma once

#include "jit/legality/cluster.h"
#include "passes/analysis/pieces.h"

#include <map>

namespace kweld::jit {

/// A cluster as one stage whose items are independent, so that they may run in any order.
struct Sweep : Footprint {
  Launches launches;
  Stage stage;
  /// The memories that it no longer stores to.
  std::vector<std::uint32_t> internalized;
  Uniform bytes_saved;
};

/// Absent if its items cooperate or use atomics.
std::optional<Sweep> sweep_of(const Cluster &cluster, const Graph &graph, Context &context,
                              Proof &proof);

/// A sweep whose dimensions are the grid's.
struct GridSweep : Sweep {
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

/// Of the first of the sweeps, as many as can be laid over one grid.
Grid lay_over_grid(llvm::ArrayRef<const Sweep *> sweeps, Context &context, Proof &proof);

} // namespace kweld::jit
