#include "jit/tiles/cells.h"

#include "jit/cost/estimate.h"

#include <llvm/IR/Instructions.h>

namespace kweld::jit {

using namespace llvm;
using passes::Access;
using passes::Affine;
using passes::Interval;

namespace {

constexpr std::int64_t largest_cell = 64;
constexpr std::int64_t longest_step = 2 * passes::widest_edge;
/// Positions are counted in 32 bits.
constexpr std::int64_t last_position = 1 << 30;

void include(std::optional<Ranges> &hull, const Ranges &box) {
  if (!hull)
    hull = box;
  for (const auto &[all, own] : zip(*hull, box))
    all = {least(all.low, own.low), greatest(all.high, own.high)};
}

Ranges moved(Ranges box, const Box &by) {
  for (const auto &[range, step] : zip(box, by))
    range = range + Interval{step, step};
  return box;
}

class CellPlacer {
public:
  CellPlacer(const Grid &grid, Proof &proof) : grid_(grid), proof_(proof) {
    cells_.dimensions = grid.dimensions;
  }

  tl::expected<Cells, std::size_t> run() {
    for (const auto &[memory, strides] : grid_.strides)
      if (const auto field = field_with(strides))
        cells_.fields.emplace(memory, *field);
    for (const GridSweep &sweep : grid_.sweeps)
      cells_.sweeps.push_back({&sweep});
    for (const bool is_point : {false, true})
      for (PlacedSweep &placed : cells_.sweeps)
        if (passes::volume(placed.sweep->stage.geometry.extent).is(1) == is_point)
          line_up(placed);
    std::optional<Ranges> space;
    for (const PlacedSweep &placed : cells_.sweeps) {
      const Box &extent = placed.sweep->stage.geometry.extent;
      include(space,
              moved({{{0, extent[0] - 1}, {0, extent[1] - 1}, {0, extent[2] - 1}}}, placed.origin));
    }
    cells_.space = *space;
    for (const auto &[number, placed] : enumerate(cells_.sweeps))
      if (!find_cells(placed))
        return tl::unexpected(number);
    if (cells_.fields.empty() || !is_sound())
      return tl::unexpected(0);
    for_each(cells_.sweeps, [&](PlacedSweep &placed) { find_renewals(placed); });
    return std::move(cells_);
  }

private:
  std::optional<Field> field_with(const Box &strides) {
    const auto bytes = proof_.fix(strides[0]);
    if (bytes < 1 || bytes > largest_cell)
      return std::nullopt;
    Field field{
        {*bytes, strides[1], strides[2]}, *bytes, std::min<std::int64_t>(*bytes & -*bytes, 16)};
    for (unsigned dimension = 1; dimension < grid_.dimensions; ++dimension)
      if (!proof_.assume(1 <= strides[dimension] &&
                         strides[dimension] % field.strides[dimension - 1] == 0))
        return std::nullopt;
    return field;
  }

  /// The indices of the piece's cell less those of its item, and then the byte in that cell.
  std::optional<std::pair<Box, Uniform>> indices_of(const Field &field,
                                                    const passes::Piece &piece) {
    Affine rest = piece.offset;
    Uniform address = 0;
    for (unsigned dimension = 0; dimension < grid_.dimensions; ++dimension) {
      const Interval &items = piece.items[dimension];
      rest = rest - Affine::of(passes::item_atom(dimension), items) * field.strides[dimension];
      address = address + items.low * field.strides[dimension];
    }
    const Interval range = rest.interval();
    if (!proof_.assume(range.low == range.high))
      return std::nullopt;
    address = address + range.low;
    Box indices{0, 0, 0};
    for (unsigned dimension = grid_.dimensions; dimension-- > 0;) {
      const Uniform index = divide_down(address, field.strides[dimension]);
      indices[dimension] = index - piece.items[dimension].low;
      address = address - index * field.strides[dimension];
    }
    return std::pair(indices, address);
  }

  /// Puts the sweep's items where the cells are that they write.
  void line_up(PlacedSweep &placed) {
    for (const bool is_known : {true, false})
      for (const auto &[access, pieces] : zip(placed.sweep->stage.accesses, placed.sweep->pieces)) {
        const auto field = cells_.fields.find(access.memory);
        if (!access.touch.writes || field == cells_.fields.end() ||
            field->second.shift.has_value() != is_known)
          continue;
        std::optional<Box> &shift = field->second.shift;
        const auto found = indices_of(field->second, pieces[0]);
        if (found && !is_known)
          shift = Box{0, 0, 0};
        for (unsigned dimension = 0; found && dimension < 3; ++dimension)
          (is_known ? placed.origin : *shift)[dimension] = constant_if_small(
              found->first[dimension] - (is_known ? *shift : placed.origin)[dimension], placed);
      }
  }

  /// A point may lie anywhere, but other sweeps keep their places.
  Uniform constant_if_small(const Uniform &value, const PlacedSweep &placed) {
    const bool is_small = !passes::volume(placed.sweep->stage.geometry.extent).is(1) &&
                          Sample::likely(-longest_step <= value && value <= longest_step);
    return is_small ? Uniform(*proof_.fix(value)) : value;
  }

  bool find_cells(PlacedSweep &placed) {
    for (const auto &[access, pieces] : zip(placed.sweep->stage.accesses, placed.sweep->pieces)) {
      if (pieces.empty())
        continue;
      const auto field = cells_.fields.find(access.memory);
      Instruction &instruction = access.touch.instruction();
      if (field == cells_.fields.end() || !field->second.shift ||
          !isa<LoadInst, StoreInst>(instruction) ||
          getLoadStoreAddressSpace(&instruction) != passes::global_space)
        return false;
      field->second.word_bytes = std::min<std::int64_t>(
          field->second.word_bytes, getLoadStoreAlignment(&instruction).value());
      CellAccess &cells = placed.accesses.emplace_back(CellAccess{&access});
      for (const passes::Piece &piece : pieces) {
        const auto cell = cell_of(piece, access, field->second, placed.origin);
        if (!cell || (access.touch.writes && cell->steps != Steps{}))
          return false;
        cells.pieces.push_back(*cell);
      }
    }
    return true;
  }

  std::optional<CellPiece> cell_of(const passes::Piece &piece, const Access &access, Field &field,
                                   const Box &origin) {
    const auto found = indices_of(field, piece);
    const auto byte = found ? proof_.fix(found->second) : std::nullopt;
    if (!byte || *byte + access.fixed_size() > field.cell_bytes)
      return std::nullopt;
    CellPiece cell{piece.items, {}, *byte};
    Box way = origin;
    for (unsigned dimension = 0; dimension < grid_.dimensions; ++dimension) {
      const Uniform step = found->first[dimension] - (*field.shift)[dimension] - origin[dimension];
      const Uniform period = cells_.space[dimension].high + 1;
      const bool is_far = !Sample::likely(-longest_step <= step && step <= longest_step);
      const Uniform turn = !is_far ? 0 : Sample::likely(0 <= step) ? period : 0 - period;
      const auto near = proof_.fix(step - turn);
      if (!near || std::abs(*near) > longest_step)
        return std::nullopt;
      cells_.wraps[dimension] |= is_far;
      cell.steps[dimension] = *near;
      way[dimension] = origin[dimension] + turn + *near;
    }
    include(field.touched, moved(piece.items, way));
    if (access.touch.writes)
      include(field.written, moved(piece.items, way));
    return cell;
  }

  /// Each cell must have one position.
  bool is_sound() {
    Condition sound(1);
    for (unsigned dimension = 0; dimension < grid_.dimensions; ++dimension) {
      const Interval &space = cells_.space[dimension];
      sound = sound && -last_position <= space.low && space.low <= space.high &&
              space.high <= last_position;
      if (cells_.wraps[dimension])
        sound = sound && space.low == 0;
      for (auto &[memory, field] : cells_.fields) {
        if (!field.written)
          return false;
        const auto &[low, high] = (*field.touched)[dimension];
        field.base = field.base + (*field.shift)[dimension] * field.strides[dimension];
        if (cells_.wraps[dimension])
          sound = sound && 0 <= low && high <= space.high;
        if (dimension + 1 < grid_.dimensions)
          sound =
              sound && (high - low + 1) * field.strides[dimension] <= field.strides[dimension + 1];
      }
    }
    return proof_.assume(sound);
  }

  void find_renewals(PlacedSweep &placed) {
    placed.renews.resize(placed.sweep->writes.size());
    for (const auto &[access, pieces] : placed.accesses) {
      const passes::Scope &scope = *access->scope;
      const Field &field = cells_.fields.at(access->memory);
      if (placed.sweep->reads[access->memory] || pieces.size() != 1 || !scope.is_exact() ||
          !scope.loops().empty() || access->fixed_size() != field.cell_bytes ||
          any_of(scope.narrowed(),
                 [](const auto &each) { return each.first.kind != passes::Atom::Kind::item; }))
        continue;
      Condition whole(1);
      for (const Condition &condition : scope.exact_if)
        whole = whole && condition;
      for (const auto &[own, all] : zip(moved(pieces[0].items, placed.origin), *field.written))
        whole = whole && own.low == all.low && own.high == all.high;
      if (proof_.assume_case(whole))
        placed.renews.set(access->memory);
    }
  }

  const Grid &grid_;
  Proof &proof_;
  Cells cells_;
};

} // namespace

tl::expected<Cells, std::size_t> place_cells(const Grid &grid, Proof &proof) {
  return CellPlacer(grid, proof).run();
}

} // namespace kweld::jit
