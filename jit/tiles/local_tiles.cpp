#include "jit/tiles/tiling.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "jit/resident/resident.h"
#include "jit/tiles/pass.h"
#include "runtime/model/cost.h"

#include <cmath>

namespace kweld::jit {

using namespace llvm;

namespace {

constexpr std::int64_t most_threads = 512;
/// Each is a copy of every sweep's code.
constexpr std::int64_t most_cells_for_a_thread = 8;
constexpr double most_operations = 4000;
constexpr std::int64_t operations_of_a_test = 4;
constexpr double shared_by_a_column = 0.7;
constexpr std::int64_t widest_halo = 24;

std::int64_t cell_bytes(const Cells &cells) {
  std::int64_t bytes = 0;
  for (const auto &[memory, field] : cells.fields)
    bytes += field.cell_bytes;
  return bytes;
}

std::vector<TileShape> shapes_for(const Cells &cells, const Context &context) {
  const std::int64_t room = std::min<std::int64_t>(context.profile.tile_bytes,
                                                   context.device.local_memory_bytes * 15 / 16) /
                            cell_bytes(cells);
  std::vector<TileShape> shapes{{}};
  for (unsigned dimension = 0; dimension < cells.dimensions; ++dimension)
    for (const TileShape &shorter : std::exchange(shapes, {}))
      for (std::int64_t size = dimension == 0 ? 8 : 4; size * shorter.volume() <= room;
           size +=
           dimension + 1 == cells.dimensions ? std::bit_floor<std::uint64_t>(size) / 2 : size) {
        const passes::Interval &space = cells.space[dimension];
        if (!cells.wraps[dimension] || Sample::likely(size <= space.high + 1))
          shapes.emplace_back(shorter).cells[dimension] = size;
      }
  const auto most = static_cast<std::int64_t>(
      std::bit_floor(std::min<std::uint64_t>(context.device.max_group_size, most_threads)));
  for (TileShape &shape : shapes)
    shape.threads = std::min(shape.volume() & -shape.volume(), most);
  erase_if(shapes, [&](const TileShape &shape) {
    return shape.volume() > most_cells_for_a_thread * shape.threads ||
           shape.volume() + 2 * margin_of(cells, shape) > room;
  });
  return shapes;
}

struct Choice {
  std::vector<Pass> passes;
  TileShape shape;
  double seconds = 0;
};

class Chooser {
public:
  Chooser(const Cells &cells, InteriorFinder &interiors, Context &context)
      : cells_(cells), context_(context), profile_(context.profile) {
    // Any shape gives the same operations.
    const TileShape shape{{64, 64, 64}};
    const Tiles tiles = make_tiles(cells, shape);
    for (const PlacedSweep &placed : cells.sweeps) {
      const Stage body = body_on_tiles(placed, cells, shape, tiles, context);
      const Stage inner = interiors.of(body, placed.sweep->launches).stage;
      const auto tested = static_cast<double>(operations_of(*body.function) + operations_of_a_test);
      operations_.push_back(
          {takes_any_values(inner)
               ? shared_by_a_column * static_cast<double>(operations_of(*inner.function))
               : tested,
           tested});
    }
  }

  /// The fastest, if it beats launching each sweep, or running it as a phase.
  std::optional<Choice> choose() {
    Choice best;
    for (const PlacedSweep &placed : cells_.sweeps)
      best.seconds += std::min(profile_.launch_seconds, 1.5 * profile_.barrier_seconds) +
                      Sample::estimate(femtoseconds_of(placed.sweep->stage, context_)) * 1e-15;
    const std::vector<TileShape> shapes = shapes_for(cells_, context_);
    for (std::int64_t widest = 1; widest <= widest_halo; ++widest)
      for (const bool uses_workspace : {false, true}) {
        const std::vector<Pass> passes = plan_passes(cells_, widest, uses_workspace);
        if (passes.empty() || passes.size() == cells_.sweeps.size() ||
            !Sample::likely(is_affordable(passes)))
          continue;
        for (const TileShape &shape : shapes)
          if (const double seconds = seconds_for(passes, shape); seconds < best.seconds)
            best = {passes, shape, seconds};
      }
    return best.passes.empty() ? std::nullopt : std::optional(best);
  }

  /// Each field's place in the workspace, and at the workspace's own number their end.
  std::map<std::uint32_t, Uniform> places_for(ArrayRef<Pass> passes) {
    constexpr std::int64_t alignment = 256;
    std::map<std::uint32_t, Uniform> places;
    Uniform end = counter_bytes;
    for (const Pass &pass : passes)
      for (const unsigned memory : pass.away_after.set_bits())
        if (places.try_emplace(memory, end).second)
          end = end + divide_up(context_.memory_size(memory), alignment) * alignment;
    places[workspace_memory(context_.request)] = end;
    return places;
  }

  Condition is_affordable(ArrayRef<Pass> passes) {
    double lasting = 0;
    for (std::uint32_t memory = 0; memory < context_.request.memories.size(); ++memory)
      lasting += Sample::estimate(context_.memory_size(memory));
    return places_for(passes).rbegin()->second <=
           counter_bytes +
               static_cast<std::int64_t>(affordable_peak(0, static_cast<std::uint64_t>(lasting)));
  }

private:
  [[nodiscard]] double seconds_for(ArrayRef<Pass> passes, const TileShape &shape) const {
    constexpr double operations_of_a_copy = 16;
    constexpr double sector_bytes = 32;
    const auto units = static_cast<double>(context_.device.compute_units);
    const auto volume = static_cast<double>(shape.volume());
    double seconds = 0;
    for (const Pass &pass : passes) {
      double tiles = 1;
      double owned = 1;
      double inner_share = 1;
      for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension) {
        const auto own = static_cast<double>(shape.cells[dimension] - pass.halo.width(dimension));
        if (own < 1)
          return std::numeric_limits<double>::infinity();
        owned *= own;
        const passes::Interval &space = cells_.space[dimension];
        const double count =
            std::ceil((Sample::estimate(space.high) - Sample::estimate(space.low) + 1) / own);
        tiles *= count;
        inner_share *= std::max(count - 2, 0.0) / count;
      }
      // With few rounds, the slowest tile sets the time.
      const double rounds = std::ceil(tiles / units);
      inner_share *= (rounds - 1) / rounds;
      double code =
          operations_of_a_copy * static_cast<double>(cells_.fields.size() + pass.stores.count());
      double operations = code * (1 - inner_share / 2);
      for (const auto &[place, run] : enumerate(pass.runs))
        if (const auto [inside, tested] = operations_[pass.first + place]; run) {
          operations += inner_share * inside + (1 - inner_share) * tested;
          code += tested;
        }
      if (code * volume / static_cast<double>(shape.threads) > most_operations)
        return std::numeric_limits<double>::infinity();
      double bytes = 0;
      for (const auto &[memory, field] : cells_.fields) {
        const auto cell = static_cast<double>(field.cell_bytes);
        bytes += (pass.loads.contains(memory) ? volume : 0) *
                     (cell + sector_bytes / static_cast<double>(shape.cells[0])) +
                 (pass.stores[memory] ? owned : 0) * cell;
      }
      // A compute unit with few work-items waits for their results.
      const double busy = std::min(rounds * static_cast<double>(shape.threads) / most_threads, 1.0);
      seconds += 2 * profile_.barrier_seconds +
                 std::max(seconds_of({.operations = rounds * units * volume * operations / busy},
                                     profile_),
                          seconds_of({.bytes = tiles * bytes}, profile_));
    }
    return seconds;
  }

  const Cells &cells_;
  Context &context_;
  const Profile &profile_;
  /// Of each sweep, for a cell of a tile that lies inside, and of any other.
  std::vector<std::array<double, 2>> operations_;
};

std::string describe(const Choice &choice, const Cells &cells) {
  std::size_t longest = 0;
  std::int64_t halo = 0;
  for (const Pass &pass : choice.passes) {
    longest = std::max(longest, pass.runs.size());
    halo = std::max(halo, pass.halo.widest());
  }
  std::string shape = std::to_string(choice.shape.cells[0]);
  for (unsigned dimension = 1; dimension < cells.dimensions; ++dimension)
    shape += "x" + std::to_string(choice.shape.cells[dimension]);
  return "tiled in time: " + std::to_string(cells.sweeps.size()) + " phases in " +
         std::to_string(choice.passes.size()) + " passes, up to " + std::to_string(longest) +
         " at a time on tiles of " + shape + " that overlap by " + std::to_string(halo);
}

} // namespace

tl::expected<Tiling, Shortfall> tile_in_local_memory(const Grid &grid, const Graph &graph,
                                                     Context &context, Proof &proof) {
  const auto cells = place_cells(grid, proof);
  if (!cells)
    return tl::unexpected(
        Shortfall{cells.error(), "writes beside its own cell, or reads far from it"});
  InteriorFinder interiors(context, proof);
  Chooser chooser(*cells, interiors, context);
  const std::optional<Choice> choice = chooser.choose();
  if (!choice)
    return tl::unexpected(Shortfall{});
  if (const double share = max_resident_femtoseconds * 1e-15 / choice->seconds / 2; share < 1)
    return tl::unexpected(
        Shortfall{static_cast<std::size_t>(share * static_cast<double>(grid.sweeps.size()))});

  const TileShape &shape = choice->shape;
  Condition fits(1);
  for (unsigned dimension = 0; dimension < cells->dimensions; ++dimension)
    if (cells->wraps[dimension])
      fits = fits && shape.cells[dimension] <= cells->space[dimension].high + 1;
  for (const auto &[memory, field] : cells->fields)
    fits = fits && context.memory_size(memory) % field.cell_bytes == 0;
  if (!proof.assume(fits))
    return tl::unexpected(Shortfall{});

  Tiling tiling;
  const std::map<std::uint32_t, Uniform> places = chooser.places_for(choice->passes);
  std::vector<const Phase *> phases;
  Launches launches;
  for (const GridSweep &sweep : grid.sweeps)
    append_range(launches, sweep.launches);
  for (const Pass &pass : choice->passes) {
    const Box tiles = count_tiles(*cells, pass, shape);
    Phase &phase = tiling.phases.emplace_back(
        phase_of(*write_pass(*cells, pass, shape, places, interiors, context), tiles,
                 {shape.threads, 1, 1}, launches, graph, context));
    const double each = choice->seconds / static_cast<double>(choice->passes.size()) /
                        Sample::estimate(passes::volume(tiles));
    phase.femtoseconds = passes::volume(tiles) * femtoseconds_in(each);
    phases.push_back(&phase);
  }
  tiling.pays = chooser.is_affordable(choice->passes);
  tiling.residence = plan_residence(phases, context, tiling.pays);
  tiling.residence.workspace_bytes = places.rbegin()->second - counter_bytes;
  tiling.passes = choice->passes.size();
  tiling.description = describe(*choice, *cells);
  const Uniform tiles = passes::volume(phases.back()->groups);
  const auto now = static_cast<std::int64_t>(Sample::estimate(tiles));
  proof.watch(now / 4 <= tiles && tiles <= now * 4);
  return tiling;
}

} // namespace kweld::jit
