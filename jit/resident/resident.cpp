#include "jit/resident/resident.h"

#include "jit/cost/cost_model.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/rules.h"

namespace kweld::jit {
namespace {

bool writes_what_it_touches(const FusedKernel &writer, const FusedKernel &other) {
  return llvm::any_of(other.arguments, [&](const ArgumentSource &source) {
    return source.kind == SourceKind::memory && llvm::is_contained(writer.written, source.index);
  });
}

bool conflict(const Phase &first, const Phase &second) {
  return passes::enforced(passes::Rule::device_barrier) &&
         (writes_what_it_touches(first.scheduled.kernel, second.scheduled.kernel) ||
          writes_what_it_touches(second.scheduled.kernel, first.scheduled.kernel));
}

Condition either(const Condition &first, const Condition &second) {
  return Condition(greatest(first.as_number(), second.as_number()));
}

/// The work-groups of this size that the device runs at once.
std::int64_t groups_at_once(std::int64_t items, const Context &context) {
  constexpr std::int64_t smallest_counted = 128;
  return std::max<std::int64_t>(context.profile.runs_items_in_turn
                                    ? context.device.compute_units
                                    : context.profile.resident_items /
                                          std::max(items, smallest_counted),
                                2);
}

/// Each unit costs two atomics on one address, so short phases get few. Long ones get many, which
/// evens out the load.
Uniform units_for(const Phase &phase, std::int64_t group_items, const Context &context) {
  const Profile &profile = context.profile;
  const std::int64_t at_once = groups_at_once(group_items, context);
  const Uniform groups = phase.packs_of(group_items);
  const Uniform rounds = phase.femtoseconds / femtoseconds_in(16 * profile.barrier_seconds);
  const Uniform most = at_once * least(greatest(rounds, 1), profile.runs_items_in_turn ? 4 : 64);
  return greatest(divide_up(groups, greatest(divide_up(groups, most), 1)), 1);
}

/// On a GPU, independent phases get units of their own while the device has room.
Uniform units_for_both(const Uniform &first, const Uniform &second, std::int64_t group_items,
                       const Context &context) {
  const Uniform larger = greatest(first, second);
  return context.profile.runs_items_in_turn
             ? larger
             : greatest(larger, least(first + second, groups_at_once(group_items, context)));
}

std::string counted(std::size_t count, const char *thing) {
  return std::to_string(count) + " " + thing + (count == 1 ? "" : "s");
}

} // namespace

std::int64_t largest_group(llvm::ArrayRef<const Phase *> phases) {
  std::int64_t items = 1;
  for (const Phase *phase : phases)
    items = std::max(items, phase->items());
  return items;
}

Condition residence_pays(const Phase &phase, std::int64_t group_items, const Context &context) {
  const Profile &profile = context.profile;
  // The driver's own loops over a group's items may be this much faster than ours.
  const double expected_slowdown = phase.loses_vectors ? 1 : 1.0 / 256;
  if (profile.runs_items_in_turn)
    return phase.femtoseconds <= femtoseconds_in(profile.launch_seconds / expected_slowdown);
  // A group that loops waits for memory in each round, which takes half as long as a barrier. A
  // launch in between would also cost half a launch to start anew. Where part of each group idles,
  // the driver would have needed fewer rounds.
  const bool idles = phase.cooperates() && phase.items() < group_items;
  const auto rounds =
      static_cast<std::int64_t>(2 * (1.5 * profile.launch_seconds / profile.barrier_seconds - 1));
  const Uniform threads = phase.packs_of(group_items) * group_items;
  const Condition is_short =
      threads <= std::max<std::int64_t>(idles ? 1 : rounds, 1) * profile.resident_items &&
      phase.femtoseconds <= femtoseconds_in(8 * profile.launch_seconds);
  // Two tickets may fall to one compute unit, while another gets none.
  const Condition is_light =
      phase.group_femtoseconds <= femtoseconds_in(profile.launch_seconds / 2);
  return either(threads <= profile.resident_items, is_short) &&
         either(passes::volume(phase.groups) <= 1, is_light);
}

Condition overlap_pays(llvm::ArrayRef<const Phase *> phases, const Context &context) {
  Uniform threads = 0;
  for (const Phase *phase : phases) {
    if (phase->items() != phases[0]->items())
      return Condition(0);
    threads = threads + passes::volume(phase->groups) * phase->items();
  }
  return CostModel(context).runs_at_once(threads);
}

bool have_compatible_groups(const Phase &first, const Phase &second, const Profile &profile) {
  const Phase &smaller = first.items() < second.items() ? first : second;
  return first.items() == second.items() || !smaller.has_barrier ||
         (profile.barrier_multiple != 0 && smaller.items() % profile.barrier_multiple == 0);
}

Residence plan_residence(llvm::ArrayRef<const Phase *> phases, const Context &context,
                         Condition &pays) {
  Residence residence{.phases = phases, .group_items = largest_group(phases)};
  Uniform femtoseconds = 0;
  for (const Phase *phase : phases)
    femtoseconds = femtoseconds + phase->femtoseconds;
  if (!context.profile.runs_items_in_turn)
    pays = pays && femtoseconds <= max_resident_femtoseconds;

  std::vector<Stretch> &stretches = residence.stretches;
  for (std::uint32_t place = 0; place < phases.size(); ++place) {
    const Phase &phase = *phases[place];
    const Uniform units = units_for(phase, residence.group_items, context);
    const Condition is_single = passes::volume(phase.groups) <= 1;
    const auto is_independent = [&](const Stretch &last) {
      return last.tail == last.end &&
             llvm::none_of(phases.slice(last.first, last.end - last.first),
                           [&](const Phase *other) { return conflict(*other, phase); });
    };
    if (!stretches.empty() && is_independent(stretches.back())) {
      stretches.back() = {
          stretches.back().first, place + 1, place + 1,
          units_for_both(stretches.back().units, units, residence.group_items, context)};
    } else if (!stretches.empty() && Sample::likely(is_single)) {
      pays = pays && is_single;
      ++stretches.back().end;
    } else {
      stretches.push_back({place, place + 1, place + 1, units});
    }
  }
  residence.groups = 1;
  for (const Stretch &stretch : stretches)
    residence.groups = greatest(residence.groups, stretch.units);
  residence.groups = least(residence.groups, groups_at_once(residence.group_items, context));
  if (stretches.size() == 1 && !context.profile.runs_items_in_turn)
    residence.groups = stretches[0].units;
  return residence;
}

std::string describe(const Residence &residence) {
  std::size_t tails = 0;
  for (const Stretch &stretch : residence.stretches)
    tails += stretch.end - stretch.tail;
  return "resident: " + counted(residence.phases.size(), "phase") + ", " +
         counted(residence.stretches.size() - 1, "device-wide barrier") +
         (tails == 0 ? "" : ", " + counted(tails, "phase") + " run by the last group to finish");
}

} // namespace kweld::jit
