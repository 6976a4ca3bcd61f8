#include "jit/tiles/tiling.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "jit/tiles/slices.h"
#include "passes/analysis/digits.h"
#include "passes/rules.h"

#include <cmath>
#include <set>

namespace kweld::jit {

using namespace llvm;
using passes::Affine;
using passes::Interval;

namespace {

/// A field that no sweep runs along lies in one row.
constexpr std::int64_t endless_row = std::int64_t{1} << 36;

/// The rows of a field that a slice touches, counted from the slice's own.
struct Reach {
  std::size_t sweep;
  std::uint32_t memory;
  bool writes;
  std::int64_t low;
  std::int64_t high;
};

std::int64_t estimate_of(const Uniform &value) {
  return static_cast<std::int64_t>(Sample::estimate(value));
}

/// Finds how far apart, on the ring of slices, two that touch the same byte can be.
class SlopeFinder {
public:
  /// With `roaming`, a point may also lie in the slices just beyond the ring.
  SlopeFinder(const Grid &grid, bool roaming, Proof &proof)
      : grid_(grid), axis_(grid.dimensions - 1), roaming_(roaming), proof_(proof) {
    for (const GridSweep &sweep : grid.sweeps)
      ring = greatest(ring, sweep.stage.geometry.extent[axis_]);
    for (const GridSweep &sweep : grid.sweeps)
      for (const passes::Access &access : sweep.stage.accesses)
        fit_ring_to_planes(access);
  }

  /// How many sweeps keep the slope within `steepest`.
  std::size_t run(std::int64_t steepest) {
    for (const auto &[memory, strides] : grid_.strides)
      if (strides[axis_].is(0) && proof_.attempt([&, memory] { return is_log(memory); }))
        logs_.insert(memory);
    for (const GridSweep &sweep : grid_.sweeps)
      for (const auto &[access, pieces] : zip(sweep.stage.accesses, sweep.pieces))
        if (!pieces.empty() && !is_one_slice(sweep))
          first_rows_.try_emplace(access.memory, rows_of(access, pieces[0], 0).low);
    for (const auto &[number, sweep] : enumerate(grid_.sweeps)) {
      origins.push_back(origin_of(sweep));
      for (const auto &[access, pieces] : zip(sweep.stage.accesses, sweep.pieces))
        for (const passes::Piece &piece : pieces)
          if (!logs_.contains(access.memory) &&
              (!add_reach(number, access, piece) || slope > steepest))
            return number;
    }
    return grid_.sweeps.size();
  }

  Uniform ring = 1;
  std::int64_t slope = 1;
  /// The slice at which each sweep starts.
  std::vector<Uniform> origins;

private:
  [[nodiscard]] bool is_one_slice(const Sweep &sweep) const {
    return sweep.stage.geometry.extent[axis_].is(1);
  }

  /// An item that loops over planes meets its own row in each, once the ring is a whole plane.
  void fit_ring_to_planes(const passes::Access &access) {
    const auto strides = grid_.strides.find(access.memory);
    if (strides == grid_.strides.end())
      return;
    const Uniform &row = strides->second[axis_];
    for (const passes::Term &term : access.offset.terms)
      if (const Uniform rows = greatest(term.scale, 0 - term.scale) / row;
          !term.atom.names_item() &&
          proof_.assume_case(ring <= rows && rows <= ring + 2 * passes::widest_edge)) {
        ring = rows;
        has_planes_ = true;
      }
  }

  /// Whether each sweep touches only bytes past those of the sweeps before, as a probe does.
  bool is_log(std::uint32_t memory) {
    Uniform end = 0;
    for (const GridSweep &sweep : grid_.sweeps) {
      const Uniform start = end;
      for (const passes::Access &access : sweep.stage.accesses)
        if (access.memory == memory) {
          if (!proof_.assume_case(start <= access.bytes().low) || !access.bytes().high.is_defined())
            return false;
          end = greatest(end, access.bytes().high + 1);
        }
    }
    return true;
  }

  Interval rows_of(const passes::Access &access, const passes::Piece &piece,
                   const Uniform &origin) {
    Uniform row = grid_.strides.at(access.memory)[axis_];
    if (!proof_.assume_case(1 <= row))
      row = endless_row;
    const Affine own = Affine::of(passes::item_atom(axis_), piece.items[axis_]) * row;
    passes::Radix radix(axis_);
    radix.cut_for(piece.offset, proof_);
    Affine beside = radix.split(piece.offset) - radix.split(own);
    erase_if(beside.terms, [&](const passes::Term &term) {
      return has_planes_ && !term.atom.names_item() &&
             proof_.assume_case(term.scale % (row * ring) == 0);
    });
    const Interval bytes = beside.interval();
    return {divide_down(bytes.low, row) - origin,
            divide_down(bytes.high + access.size - 1, row) - origin};
  }

  /// A point source or a sweep along one edge runs with the slice that it touches.
  Uniform origin_of(const GridSweep &sweep) {
    if (is_one_slice(sweep))
      for (const auto &[access, pieces] : zip(sweep.stage.accesses, sweep.pieces))
        if (const auto first = first_rows_.find(access.memory); first != first_rows_.end()) {
          const Uniform row = rows_of(access, pieces[0], 0).low - first->second;
          return has_planes_ ? row - divide_down(row, ring) * ring
                             : greatest(least(row, ring - 1), 0);
        }
    return 0;
  }

  bool add_reach(std::size_t number, const passes::Access &access, const passes::Piece &piece) {
    const Interval rows = rows_of(access, piece, origins[number]);
    Uniform first = first_rows_.try_emplace(access.memory, rows.low).first->second;
    if (!rows.low.is_defined() || !rows.high.is_defined() || !first.is_defined())
      return false;
    const double turns = Sample::estimate(rows.low - first) / Sample::estimate(ring);
    first = first + ring * (has_planes_ ? divide_down(rows.low - first + ring / 2, ring)
                                        : Uniform(std::lround(turns)));
    Reach reach{number, access.memory, access.touch.writes, estimate_of(rows.low - first),
                estimate_of(rows.high - first)};
    if (roaming_ && items_of(grid_.sweeps[number].stage) == 1) {
      constexpr std::int64_t margin = 2;
      reach.low = std::min(reach.low, -margin);
      reach.high = std::max(reach.high, margin);
    }
    if (!proof_.assume(reach.low <= rows.low - first && rows.high - first <= reach.high))
      return false;
    for (const Reach &earlier : reaches_)
      if (earlier.sweep != number && earlier.memory == reach.memory &&
          (earlier.writes || reach.writes))
        slope = std::max(
            slope, divideCeilSigned(std::max(earlier.high - reach.low, reach.high - earlier.low),
                                    static_cast<std::int64_t>(number - earlier.sweep)));
    const auto is_same = [&](const Reach &other) {
      return std::tie(other.sweep, other.memory, other.writes, other.low, other.high) ==
             std::tie(reach.sweep, reach.memory, reach.writes, reach.low, reach.high);
    };
    if (none_of(reaches_, is_same))
      reaches_.push_back(reach);
    return true;
  }

  const Grid &grid_;
  unsigned axis_;
  bool roaming_;
  bool has_planes_ = false;
  Proof &proof_;
  std::map<std::uint32_t, Uniform> first_rows_;
  std::set<std::uint32_t> logs_;
  std::vector<Reach> reaches_;
};

/// Of all the memories that a slice touches.
Uniform slice_bytes(const Grid &grid, const Uniform &ring) {
  std::map<std::uint32_t, Uniform> spans;
  for (const GridSweep &sweep : grid.sweeps)
    for (const passes::Access &access : sweep.stage.accesses)
      if (const Interval bytes = access.bytes();
          (bytes.high - bytes.low).is_defined() &&
          Sample::likely(spans[access.memory] + 1 <= bytes.high - bytes.low))
        spans[access.memory] = bytes.high - bytes.low;
  Uniform total = 0;
  for (const auto &[memory, bytes] : spans)
    total = total + bytes;
  return total / ring + 1;
}

} // namespace

tl::expected<Tiling, Shortfall> tile_in_bands(const Grid &grid, const Graph &graph,
                                              Context &context, Proof &proof) {
  // Where so few overflow a core's own cache, the shared one still serves.
  constexpr std::int64_t fewest_cached = 8;
  const std::int64_t cores = std::max<std::int64_t>(context.device.compute_units, 2);
  const std::int64_t count = std::ssize(grid.sweeps);
  SlopeFinder found(grid, context.points_roam, proof);
  const std::int64_t band = estimate_of(found.ring) / cores;
  if (const std::size_t fit = found.run(std::min(band / 4, 4 * passes::widest_edge));
      fit < grid.sweeps.size())
    return tl::unexpected(Shortfall{fit, "reaches too far from its own row"});

  const Uniform bytes = slice_bytes(grid, found.ring);
  const Uniform wave = greatest(context.profile.tile_bytes / 32 / bytes, 1);
  const std::int64_t cached =
      (context.profile.tile_bytes / estimate_of(bytes) - estimate_of(wave)) / found.slope;
  const std::int64_t passes =
      divideCeil(count, std::min(std::max(cached, fewest_cached), band / (2 * found.slope) + 1));
  const std::int64_t depth = divideCeil(count, passes);
  // Two seams must not meet.
  const std::int64_t narrowest = std::max<std::int64_t>(2 * (depth - 1) * found.slope, 1);
  if (!proof.assume(cores * narrowest <= found.ring))
    return tl::unexpected(Shortfall{});

  Tiling tiling;
  Residence &residence = tiling.residence;
  InteriorFinder interiors(context, proof);
  for (const auto &[sweep, origin] : zip(grid.sweeps, found.origins)) {
    Phase &phase = tiling.phases.emplace_back(
        phase_of(*write_slices(sweep.stage, interiors.of(sweep.stage, sweep.launches),
                               grid.dimensions, origin, context),
                 {found.ring, 1, 1}, {1, 1, 1}, sweep.launches, graph, context));
    phase.femtoseconds = femtoseconds_of(sweep.stage, context);
    residence.phases.push_back(&phase);
  }
  const Uniform units = cores * least(greatest(found.ring / (4 * cores * narrowest), 1), 4);
  for (std::uint32_t first = 0; first < count; first += depth) {
    const auto end = static_cast<std::uint32_t>(std::min(first + depth, count));
    residence.stretches.insert(residence.stretches.end(), 2, {first, end, end, units});
  }
  tiling.passes = passes;
  residence.groups = cores;
  residence.bands = {found.ring,
                     passes::enforced(passes::Rule::halo) ? found.slope : found.slope - 1, wave};
  tiling.description = "tiled in time: " + std::to_string(count) + " phases, " +
                       std::to_string(depth) + " at a time on bands that narrow by " +
                       std::to_string(found.slope) + " with each";
  proof.watch(bytes <= 4 * estimate_of(bytes));
  return tiling;
}

} // namespace kweld::jit
