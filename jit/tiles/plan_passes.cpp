#include "jit/tiles/pass.h"

#include "passes/rules.h"

namespace kweld::jit {

using namespace llvm;

namespace {

void widen(Halo &halo, const Halo &other, const Steps &by = {}) {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    halo.below[dimension] = std::max(halo.below[dimension], other.below[dimension] - by[dimension]);
    halo.above[dimension] = std::max(halo.above[dimension], other.above[dimension] + by[dimension]);
  }
}

/// Adds the sweep before the pass's first. `live` are the fields that matter after the pass.
void extend(Pass &pass, const Cells &cells, const BitVector &live) {
  const PlacedSweep &placed = cells.sweeps[--pass.first];
  std::optional<Halo> run;
  for (const unsigned memory : placed.sweep->writes.set_bits()) {
    if (live[memory] && !pass.stores[memory]) {
      pass.stores.set(memory);
      pass.loads.try_emplace(memory);
    }
    if (const auto needed = pass.loads.find(memory); needed != pass.loads.end())
      widen(run ? *run : run.emplace(), needed->second);
    if (placed.renews[memory])
      pass.loads.erase(memory);
  }
  pass.runs.insert(pass.runs.begin(), run);
  if (!run)
    return;
  widen(pass.halo, *run);
  for (const auto &[access, pieces] : placed.accesses)
    for (const CellPiece &piece : pieces)
      if (access->touch.reads) {
        widen(pass.loads[access->memory], *run, piece.steps);
        widen(pass.halo, *run, piece.steps);
      }
}

/// The fields that the pass both stores and loads a halo of.
BitVector contested(const Pass &pass) {
  BitVector fields(pass.stores.size());
  for (const auto &[memory, halo] : pass.loads)
    fields[memory] = pass.stores[memory] && halo.widest() > 0;
  return fields;
}

BitVector live_at_end(const Cells &cells) {
  BitVector live(cells.sweeps[0].sweep->writes.size());
  for (const PlacedSweep &placed : cells.sweeps)
    for (const unsigned memory : placed.sweep->writes.set_bits())
      live[memory] = true;
  return live;
}

} // namespace

std::vector<Pass> plan_passes(const Cells &cells, std::int64_t widest, bool uses_workspace) {
  constexpr std::size_t longest = 16;
  std::vector<Pass> passes;
  BitVector live = live_at_end(cells);
  BitVector away(live.size());
  for (std::size_t end = cells.sweeps.size(); end > 0; end = passes.front().first) {
    std::optional<Pass> best;
    for (Pass pass{.first = end, .stores = BitVector(live.size())};
         pass.first > 0 && pass.runs.size() < longest;) {
      extend(pass, cells, live);
      if (pass.halo.widest() > widest)
        break;
      if (uses_workspace || contested(pass).none())
        best = pass;
    }
    if (!best)
      return {};
    live.reset(best->stores);
    for (const auto &[memory, halo] : best->loads)
      live.set(memory);
    best->away_after = away;
    away ^= contested(*best);
    best->away_before = away &= live;
    if (!passes::enforced(passes::Rule::halo))
      best->runs.front() = Halo();
    passes.insert(passes.begin(), *best);
  }
  if (away.any()) {
    Pass copy{.stores = away, .away_before = BitVector(away.size()), .away_after = away};
    for (const unsigned memory : away.set_bits())
      copy.loads.try_emplace(memory);
    passes.insert(passes.begin(), copy);
  }
  return passes;
}

Box count_tiles(const Cells &cells, const Pass &pass, const TileShape &shape) {
  Box tiles{1, 1, 1};
  for (unsigned dimension = 0; dimension < cells.dimensions; ++dimension)
    tiles[dimension] = divide_up(cells.space[dimension].high - cells.space[dimension].low + 1,
                                 shape.cells[dimension] - pass.halo.width(dimension));
  return tiles;
}

} // namespace kweld::jit
