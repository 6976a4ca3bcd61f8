#include "jit/plan/threads.h"

#include "jit/drivers.h"
#include "jit/plan/cost.h"

namespace kweld::jit {
namespace {

/// Lanes start on this boundary, so that no group of the usual size straddles two.
constexpr std::int64_t lane_alignment = 256;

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

Threads side_by_side(const Layout &layout, llvm::ArrayRef<Lane> lanes,
                     llvm::ArrayRef<llvm::Function *> bodies, Workspace &workspace) {
  Threads threads{{}, {0, layout.extent[1], layout.extent[2]}, std::nullopt};
  for (const auto &[lane, body] : llvm::zip(lanes, bodies)) {
    const Uniform start = divide_up(threads.global[0], lane_alignment) * lane_alignment;
    threads.schedule.push_back(
        lane_directive("items", *body, start, lane.extent, layout.dimensions, workspace));
    threads.global[0] = start + lane.extent[0];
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
