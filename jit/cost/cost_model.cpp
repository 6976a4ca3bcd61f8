#include "jit/cost/cost_model.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"

#include <cmath>
#include <map>

namespace kweld::jit {
namespace {

/// A plan also serves larger sizes, at which a launch counts for less. So work that grows with the
/// size may cost only this share of the launch that it saves.
constexpr double launch_share = 1.0 / 16;
/// For a loop whose bound is not known, where guessing too few is the risk.
constexpr double many_trips = 1e6;

/// Bounds on the code that one choice may add, which the driver must compile.
constexpr double max_inlined_instructions = 5000;
constexpr std::int64_t max_thread_operations = 1024;
constexpr std::int64_t max_kernel_operations = 16384;
constexpr std::int64_t max_coarsening = 8;
constexpr std::int64_t max_merged_items = 16;

/// Memory is moved in whole sectors.
constexpr double sector_bytes = 32;

/// The term that tells how far the access moves for a step of `digit`, in its units. Null if none.
const passes::Term *term_holding(const passes::Atom &digit, const passes::Access &access) {
  for (const passes::Term &term : access.offset.terms)
    if (term.atom.is_digit_of(digit.dimension) && Sample::likely(term.atom.unit <= digit.unit) &&
        (term.atom.limit.is(0) || Sample::likely(digit.unit + 1 <= term.atom.limit)))
      return &term;
  return nullptr;
}

/// What the stage moves if neighbouring threads differ in `digit`.
double bytes_moved(const Stage &stage, const passes::Atom &digit) {
  double bytes = 0;
  for (const passes::Access &access : stage.accesses) {
    const passes::Term *term = term_holding(digit, access);
    const double stride =
        term ? std::abs(Sample::estimate(term->scale * (digit.unit / term->atom.unit))) : 0;
    bytes += executions(access, stage, 1) *
             std::max(std::min(stride, sector_bytes), static_cast<double>(access.fixed_size()));
  }
  return bytes;
}

} // namespace

bool CostModel::recomputing_pays(const Stage &producer, const Stage &consumer,
                                 std::uint32_t memory) const {
  if (has_loop(*producer.function))
    return false;
  // A copy has no address, store or return of its own, and takes the place of a load.
  constexpr std::int64_t spared = 5;
  const auto operations =
      static_cast<double>(std::max<std::int64_t>(operations_of(*producer.function) - spared, 1));
  double reads = 0;
  double copies = 0;
  for (const passes::Access &access : consumer.accesses)
    if (access.memory == memory) {
      reads += executions(access, consumer, many_trips);
      ++copies;
    }
  // A narrow element costs as much to move as a word does.
  double element_bytes = 4;
  for (const passes::Access &access : producer.accesses)
    if (access.memory == memory)
      element_bytes = std::max(element_bytes, Sample::estimate(access.size));
  const double elements = items_of(producer);
  return copies * producer.function->getInstructionCount() < max_inlined_instructions &&
         seconds({.operations = (reads - elements) * operations}) <=
             seconds({.launches = launch_share, .bytes = 2 * elements * element_bytes});
}

bool CostModel::attaching_pays(const Stage &host, bool host_needs_groups, const Stage &map) const {
  // Whoever wrote tiles or loops has seen to the order of the accesses.
  if (host_needs_groups || has_loop(*host.function))
    return true;
  // Else the map's accesses may be scattered, and then take about twice as long.
  const auto accesses = [](const Stage &stage) {
    return static_cast<double>(stage.accesses.size());
  };
  return seconds({.bytes = 2 * accesses(map)}) < seconds({.bytes = accesses(host)});
}

bool CostModel::runs_in_order(const Stage &stage, std::uint32_t memory) {
  return llvm::all_of(stage.accesses, [&](const passes::Access &access) {
    const passes::Term *step = term_holding(passes::item_atom(0), access);
    return access.memory != memory || (step && Sample::likely(step->scale == access.size));
  });
}

bool CostModel::padding_pays(const Box &extent, llvm::ArrayRef<const Stage *> stages) const {
  double largest = 0;
  for (const Stage *stage : stages)
    largest = std::max(largest, items_of(*stage));
  // Idling may take as long as the largest stage's own items do to start.
  const Uniform items = passes::volume(extent);
  return items.is_defined() && seconds({.items = Sample::estimate(items) - largest}) <=
                                   seconds({.launches = launch_share, .items = largest + 1});
}

bool CostModel::launch_matters(const Uniform &femtoseconds) const {
  constexpr double least_share = 0.02;
  return !Sample::likely(femtoseconds_in(seconds({.launches = 1 / least_share})) <= femtoseconds);
}

Condition CostModel::runs_at_once(const Uniform &items) const {
  return items <= profile_.resident_items / 3;
}

bool CostModel::renumbering_pays(const Stage &stage) const {
  return seconds({.items = items_of(stage)}) <= seconds({.launches = 1});
}

bool CostModel::reordering_pays(const Stage &stage, const passes::Access &access) const {
  const passes::Term *nearest = nullptr;
  const auto stride = [](const passes::Term &term) {
    return std::abs(Sample::estimate(term.scale));
  };
  for (const passes::Term &term : access.offset.terms)
    if (term.atom.names_item() && Sample::likely(1 <= term.range.high) &&
        (!nearest || stride(term) < stride(*nearest)))
      nearest = &term;
  if (!nearest)
    return false;
  const double passed_on = items_of(stage) * static_cast<double>(access.fixed_size());
  return seconds({.bytes = bytes_moved(stage, nearest->atom)}) <=
         seconds({.bytes = bytes_moved(stage, passes::item_atom(0)) + passed_on});
}

bool CostModel::merging_pays(const Stage &stage, std::int64_t count) const {
  if (count > max_merged_items || !can_coarsen(*stage.function, count, 1))
    return false;
  // Threads that run side by side and take more than a sector each need about twice as long.
  double scattered = 0;
  for (const passes::Access &access : stage.accesses)
    if (const auto bytes = static_cast<double>(access.fixed_size());
        !profile_.runs_items_in_turn && static_cast<double>(count) * bytes > sector_bytes)
      scattered += items_of(stage) * bytes;
  return seconds({.bytes = scattered}) <= seconds({.launches = 1});
}

Condition CostModel::repeating_pays(llvm::ArrayRef<const Stage *> stages, const Stage &host,
                                    bool in_chunks) const {
  Uniform items = 0;
  double operations = 0;
  for (const Stage *stage : stages) {
    items = greatest(items, passes::volume(stage->geometry.extent));
    operations += static_cast<double>(operations_of(*stage->function));
    for (const passes::Access &access : stage->accesses)
      operations += executions(access, *stage, many_trips) / items_of(*stage) - 1;
  }
  // Cores without a group idle, and a loop with long strides takes its items one by one.
  const Uniform groups = host.geometry.extent[0] / (*host.geometry.local)[0];
  const double idle_share =
      std::max(static_cast<double>(compute_units_) / Sample::estimate(groups) - 1, 0.0);
  const double each =
      seconds({.operations = operations * idle_share, .items = in_chunks ? 0. : 1.});
  if (each == 0)
    return compute_units_ <= groups;
  return items <= static_cast<std::int64_t>(seconds({.launches = 1}) / each);
}

bool CostModel::fusing_pays(llvm::ArrayRef<const Stage *> stages,
                            llvm::ArrayRef<const Stage *> with_barriers) const {
  constexpr double expected_slowdown = 1.0 / 256;
  double all = 0;
  double longest = 0;
  for (const Stage *stage : stages) {
    double accesses = 0;
    for (const passes::Access &access : stage->accesses)
      accesses += executions(access, *stage, 1);
    accesses *=
        Sample::estimate(occupied_items(*stage, profile_)) / std::max(items_of(*stage), 1.0);
    all += accesses;
    longest = llvm::is_contained(with_barriers, stage) ? std::max(longest, accesses) : longest;
  }
  const double launches = static_cast<double>(stages.size() - 1) * launch_share;
  return launches == 0 || expected_slowdown * seconds({.operations = longest}) <=
                              seconds({.launches = launches, .operations = all - longest});
}

Condition CostModel::regrouping_pays(const Uniform &items) const {
  const double least = seconds({.launches = launch_share}) / seconds({.items = 1});
  return static_cast<std::int64_t>(least) <= items && 1 <= items % 4;
}

const passes::Term *CostModel::grid_stride_of(const passes::Access &access) {
  const passes::Term *step = term_holding(passes::item_atom(0), access);
  if (!step || !Sample::likely(step->scale == access.size))
    return nullptr;
  const auto *stride = llvm::find_if(access.offset.terms, [&](const passes::Term &term) {
    return term.atom.kind == passes::Atom::Kind::counter &&
           Sample::likely(16 * access.size <= term.scale);
  });
  return stride == access.offset.terms.end() ? nullptr : stride;
}

Condition CostModel::lockstep_pays(const Stage &stage) const {
  // An item that runs its loop alone moves a cache line for each element.
  constexpr double line_bytes = 64;
  for (const passes::Access &access : stage.accesses)
    if (const passes::Term *stride = grid_stride_of(access);
        stride && profile_.prefers_loops && stride->range.high.is_defined())
      return 1 <= stride->range.high &&
             static_cast<std::int64_t>(seconds({.launches = 4}) / seconds({.bytes = line_bytes})) <=
                 passes::volume(stage.geometry.extent) * (stride->range.high + 1);
  return Condition(0);
}

bool CostModel::can_coarsen(llvm::Function &body, std::int64_t factor, std::size_t bodies) const {
  const auto private_bytes = static_cast<double>(factor * private_array_bytes(body));
  return !has_loop(body) &&
         seconds({.items = 1, .private_bytes = private_bytes}) <= seconds({.items = 1}) &&
         factor * operations_of(body) <=
             std::min<std::int64_t>(max_thread_operations, max_kernel_operations / bodies);
}

std::int64_t CostModel::coarsening_for(llvm::Function &body, std::size_t bodies) const {
  const auto bytes = loaded_bytes(body);
  std::int64_t factor = 1;
  while (bytes && factor * *bytes < profile_.bytes_in_flight && factor < max_coarsening &&
         can_coarsen(body, 2 * factor, bodies))
    factor *= 2;
  return factor;
}

Condition CostModel::coarsening_pays(const Uniform &items, std::int64_t factor) const {
  return factor * profile_.resident_items <= items;
}

Uniform CostModel::chunk_length(const Uniform &items, std::int64_t operations) const {
  // A chunk is a whole number of vectors and of cache lines.
  constexpr std::int64_t multiple = 64;
  constexpr std::int64_t chunks_for_each_core = 8;
  // Handing a chunk to another core costs about a third of a launch.
  const double least = seconds({.launches = 1.0 / 3}) /
                       seconds({.operations = static_cast<double>(operations * compute_units_)});
  const Uniform fair = items / (chunks_for_each_core * compute_units_);
  return divide_up(greatest(fair, static_cast<std::int64_t>(least) + 1), multiple) * multiple;
}

std::vector<std::uint32_t> CostModel::streamed_memories(llvm::ArrayRef<const Stage *> stages,
                                                        Context &context, Proof &proof) const {
  // One pass may both load and store, and idle work-items count too.
  constexpr double traffic_of_one_pass = 4;
  const std::int64_t cache = profile_.evictable_cache_bytes;
  if (cache == 0)
    return {};
  std::map<std::uint32_t, double> traffic;
  for (const Stage *stage : stages)
    for (const passes::Access &access : stage->accesses)
      if (access.size.is_defined())
        traffic[access.memory] +=
            executions(access, *stage, many_trips) * Sample::estimate(access.size);

  std::vector<std::uint32_t> streamed;
  Uniform longest = 0;
  Uniform reused = 0;
  for (const auto &[memory, bytes] : traffic) {
    const Uniform size = context.memory_size(memory);
    if (bytes > traffic_of_one_pass * Sample::estimate(size)) {
      reused = reused + size;
      continue;
    }
    longest = greatest(longest, size);
    // What fits in the cache may serve the next kernel.
    if (Sample::likely(cache <= size))
      streamed.push_back(memory);
  }
  if (reused.is(0) || longest.is(0))
    return {};
  // Less is read again before anything can evict it, and more would leave the streams no room.
  const Condition pays =
      profile_.unit_cache_bytes + 1 <= reused && reused <= cache / 3 * 2 && cache <= longest;
  proof.watch(pays);
  return Sample::likely(pays) ? streamed : std::vector<std::uint32_t>();
}

} // namespace kweld::jit
