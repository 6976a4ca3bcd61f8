#pragma once

#include "jit/tiles/sweep.h"

namespace kweld::jit {

/// A small number for each dimension.
using Steps = std::array<std::int64_t, 3>;
using passes::Ranges;

/// A field as cells, which have positions in the same space as all sweeps' items.
struct Field {
  Box strides;
  std::int64_t cell_bytes = 0;
  /// What all accesses are aligned to, and a cell is copied by.
  std::int64_t word_bytes = 16;
  /// The offset of the cell at position 0, and its indices in the array.
  Uniform base;
  std::optional<Box> shift;
  /// Boxes around the positions that any sweep touches, and writes.
  std::optional<Ranges> touched;
  std::optional<Ranges> written;
};

/// The cell that an access reaches from some items, counted from the item's own position.
struct CellPiece {
  Ranges items;
  Steps steps{};
  std::int64_t byte = 0;
};

struct CellAccess {
  const passes::Access *access;
  /// The interior comes first.
  std::vector<CellPiece> pieces;
};

struct PlacedSweep {
  const GridSweep *sweep;
  /// The position of item 0.
  Box origin{0, 0, 0};
  /// Those to fields. Each item writes only its own cell.
  std::vector<CellAccess> accesses;
  /// The fields of which it writes each cell that any sweep does, and reads none.
  llvm::BitVector renews;
};

struct Cells {
  unsigned dimensions = 1;
  std::map<std::uint32_t, Field> fields;
  std::vector<PlacedSweep> sweeps;
  /// A box around all items.
  Ranges space;
  /// Where the space wraps around, it starts at 0.
  std::array<bool, 3> wraps{};
};

/// Fails with the number of sweeps before the first that does not fit.
tl::expected<Cells, std::size_t> place_cells(const Grid &grid, Proof &proof);

} // namespace kweld::jit
