#include "jit/plan/threads.h"

#include "jit/drivers.h"
#include "jit/plan/cost.h"
#include "jit/plan/private_memory.h"
#include "passes/join_neighbours.h"
#include "passes/schedule.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

/// A GPU reaches its bandwidth only when each thread has about this much on its way.
constexpr std::int64_t bytes_in_flight = 24;
constexpr std::int64_t max_copies = 8;
/// Fewer items than this cannot fill a GPU, even at one for each thread.
constexpr std::int64_t min_items_for_copies = 1 << 20;
/// Of one thread, and of all lanes together.
constexpr std::int64_t max_copied_work = 1024;
constexpr std::int64_t max_copied_code = 16384;
/// Each copy has its own private arrays.
constexpr std::int64_t max_copied_array_bytes = 256;

/// A chunk is a whole number of vectors and of cache lines.
constexpr std::int64_t chunk_alignment = 64;
/// Less work than this is not worth handing to another core.
constexpr std::int64_t min_chunk_work = 1 << 16;
constexpr std::int64_t chunks_for_each_core = 8;

/// PoCL vectorizes a plain loop well, but masks every access under a test of the global id.
bool prefers_loops(const Device &device) {
  return device.kind == DeviceKind::cpu && is_pocl(device);
}

passes::Directive lane_directive(const char *kind, llvm::Function &body, const Uniform &number,
                                 const Box &extent, unsigned dimensions, Workspace &workspace) {
  passes::Directive directive{kind,
                              {passes::stage_number(body), workspace.table.formula_of(number)}};
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    directive.numbers.push_back(dimension < dimensions
                                    ? std::int64_t{workspace.table.formula_of(extent[dimension])}
                                    : passes::absent);
  return directive;
}

Threads in_chunks(const Layout &layout, llvm::ArrayRef<Lane> lanes,
                  llvm::ArrayRef<llvm::Function *> bodies, Workspace &workspace) {
  std::int64_t work = 1;
  for (llvm::Function *body : bodies)
    work += work_of(*body);
  const Uniform &longest = layout.extent[0];
  const Uniform fair = longest * layout.extent[1] * layout.extent[2] /
                       (chunks_for_each_core * workspace.job.device.compute_units);
  const Uniform length =
      divide_up(greatest(fair, min_chunk_work / work + 1), chunk_alignment) * chunk_alignment;

  Threads threads{
      {}, {divide_up(longest, length), layout.extent[1], layout.extent[2]}, Box{1, 1, 1}};
  for (const auto &[lane, body] : llvm::zip(lanes, bodies))
    threads.schedule.push_back(
        lane_directive("chunks", *body, length, lane.extent, layout.dimensions, workspace));
  return threads;
}

/// How many items each thread should take.
std::int64_t copies_for(llvm::Function &body, std::size_t lanes, const Device &device) {
  if (device.kind != DeviceKind::gpu || has_loop(body) ||
      private_array_bytes(body) > max_copied_array_bytes)
    return 1;
  llvm::SmallDenseMap<std::uint32_t, std::int64_t> loaded;
  for (llvm::Instruction &instruction : llvm::instructions(body))
    for (const passes::Touch &touch : passes::touches_of(instruction)) {
      if (touch.atomic)
        return 1;
      if (const auto *size = llvm::dyn_cast_or_null<llvm::ConstantInt>(touch.size);
          size && touch.reads)
        for (const std::uint32_t memory : touch.memories)
          loaded[memory] = std::max(loaded[memory], size->getSExtValue());
    }
  std::int64_t bytes = 0;
  for (const auto &[memory, size] : loaded)
    bytes += size;

  const std::int64_t work = work_of(body);
  const std::int64_t most_work = std::min<std::int64_t>(max_copied_work, max_copied_code / lanes);
  std::int64_t copies = 1;
  while (copies * bytes < bytes_in_flight && copies < max_copies && 2 * copies * work <= most_work)
    copies *= 2;
  return copies;
}

bool reads_a_memory_twice(llvm::Function &body) {
  llvm::SmallDenseSet<std::uint32_t> read;
  for (llvm::Instruction &instruction : llvm::instructions(body))
    for (const passes::Touch &touch : passes::touches_of(instruction))
      if (touch.reads && touch.is_plain() && !read.insert(touch.memories[0]).second)
        return true;
  return false;
}

/// Gives each thread of a large stencil several neighbouring items, which share their loads.
std::optional<Threads> as_stencil(const Layout &layout, const Lane &lane, llvm::Function &body,
                                  Workspace &workspace) {
  using passes::neighbours;
  if (workspace.job.device.format != CodeFormat::ptx || has_loop(body) ||
      neighbours * work_of(body) > max_copied_work ||
      private_array_bytes(body) > max_copied_array_bytes || !reads_a_memory_twice(body))
    return std::nullopt;
  const Uniform is_whole = passes::equal(lane.extent[0] % neighbours, 0);
  const Uniform pays = is_whole * at_most(min_items_for_copies, passes::volume(lane.extent));
  if (!holds(pays.sample())) {
    workspace.assumptions.denied.push_back(pays);
    return std::nullopt;
  }

  passes::Stage joined = passes::join_neighbours(body, lane.extent, workspace.context);
  workspace.runner.run(pipeline::tidy, *joined.function);
  passes::summarize(joined, workspace.context);
  if (!passes::share_rows(joined))
    return std::nullopt;
  workspace.runner.run(pipeline::share_loads, *joined.function);
  workspace.assumptions.require(is_whole);
  workspace.assumptions.absorb(joined.assumptions);
  const Box &extent = joined.geometry.extent;
  return Threads{
      {lane_directive("items", *joined.function, 0, extent, layout.dimensions, workspace)},
      extent,
      std::nullopt,
      true};
}

Threads side_by_side(const Layout &layout, llvm::ArrayRef<Lane> lanes,
                     llvm::ArrayRef<llvm::Function *> bodies, Workspace &workspace) {
  using passes::thread_block;
  if (lanes.size() == 1)
    if (auto threads = as_stencil(layout, lanes[0], *bodies[0], workspace))
      return std::move(*threads);
  Threads threads{{}, {0, layout.extent[1], layout.extent[2]}, std::nullopt};
  Uniform items = 0;
  for (const Lane &lane : lanes)
    items = items + passes::volume(lane.extent);
  const Uniform fills_device = at_most(min_items_for_copies, items);
  // Copies of many lanes are slow to compile and add arguments, so they wait until they are needed.
  const bool stays_narrow = lanes.size() > 1 && !holds(fills_device.sample());
  if (stays_narrow && workspace.job.device.kind == DeviceKind::gpu)
    workspace.assumptions.denied.push_back(fills_device);

  for (const auto &[lane, body] : llvm::zip(lanes, bodies)) {
    const std::int64_t copies =
        stays_narrow ? 1 : copies_for(*body, lanes.size(), workspace.job.device);
    const Uniform wide = lane.extent[0] / (copies * thread_block) * thread_block * fills_device;
    threads.has_copies = threads.has_copies || copies > 1;
    const Box own{lane.extent[0] - wide * (copies - 1), lane.extent[1], lane.extent[2]};
    const Uniform start = divide_up(threads.global[0], thread_block) * thread_block;
    threads.schedule.push_back(
        lane_directive("items", *body, start, own, layout.dimensions, workspace));
    if (copies > 1)
      llvm::append_values(threads.schedule.back().numbers, copies,
                          workspace.table.formula_of(wide));
    threads.global[0] = start + own[0];
  }
  return threads;
}

} // namespace

Threads assign_threads(const Layout &layout, llvm::ArrayRef<Lane> lanes,
                       llvm::ArrayRef<llvm::Function *> bodies, Workspace &workspace) {
  if (layout.needs_groups)
    return {{{"groups", {passes::stage_number(*bodies[0])}}}, layout.extent, layout.local};
  const bool chunked = prefers_loops(workspace.job.device) &&
                       llvm::none_of(bodies, [](llvm::Function *body) { return has_loop(*body); });
  Threads threads = (chunked ? in_chunks : side_by_side)(layout, lanes, bodies, workspace);
  // A range that was trimmed to nothing still needs a launch that drivers accept.
  for (Uniform &size : threads.global)
    size = greatest(size, 1);
  return threads;
}

} // namespace kweld::jit
