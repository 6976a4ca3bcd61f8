#include "jit/schedule/threads.h"

#include "jit/cost/cost_model.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/passes.h"
#include "passes/stage_passes.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

passes::Directive directive_for(const char *kind, llvm::Function &body, const Uniform &number,
                                const Box &extent, unsigned dimensions, Context &context) {
  passes::Directive directive{kind, {passes::stage_number(body), context.table.formula_of(number)}};
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    directive.numbers.push_back(dimension < dimensions
                                    ? std::int64_t{context.table.formula_of(extent[dimension])}
                                    : passes::absent);
  return directive;
}

/// Absent unless the body divides its item into rows that are long enough for vectors.
std::optional<passes::Rows> in_rows(llvm::Function &body, const Uniform &items, Context &context,
                                    Proof &proof) {
  constexpr std::int64_t shortest_row = 16;
  if (divisions_in(body) == 0)
    return std::nullopt;
  auto rows = passes::split_rows(body, items, context.stages, proof);
  if (!rows || !Sample::likely(shortest_row <= rows->width))
    return std::nullopt;
  context.runner.run(pipeline::share_loads, *rows->function);
  return rows;
}

Threads in_chunks(const Layout &layout, llvm::ArrayRef<Component> components,
                  llvm::ArrayRef<llvm::Function *> bodies, Context &context, Proof &proof) {
  std::int64_t operations = 1;
  for (llvm::Function *body : bodies)
    operations += operations_of(*body);
  const Box &extent = layout.extent;
  const Uniform length = CostModel(context).chunk_length(passes::volume(extent), operations);
  Threads threads{{}, {divide_up(extent[0], length), extent[1], extent[2]}, Box{1, 1, 1}};
  for (const auto &[component, body] : llvm::zip(components, bodies)) {
    const auto rows = layout.dimensions > 1 ? std::nullopt : proof.attempt([&] {
      return in_rows(*body, component.extent[0], context, proof);
    });
    threads.schedule.push_back(directive_for("chunks", rows ? *rows->function : *body, length,
                                             component.extent, layout.dimensions, context));
    if (rows)
      threads.schedule.back().numbers.push_back(context.table.formula_of(rows->width));
  }
  return threads;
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
std::optional<Threads> as_stencil(const Layout &layout, const Box &items, llvm::Function &body,
                                  Context &context, Proof &proof) {
  using passes::neighbours;
  const CostModel cost(context);
  if (!context.profile.merges_accesses || !cost.can_coarsen(body, neighbours, 1) ||
      !reads_a_memory_twice(body))
    return std::nullopt;
  const Condition is_whole = items[0] % neighbours == 0;
  const Condition pays = is_whole && cost.coarsening_pays(passes::volume(items), neighbours);
  if (!Sample::likely(pays) || !proof.assume(is_whole)) {
    proof.watch(pays);
    return std::nullopt;
  }
  Stage joined = passes::join_neighbours(body, items, context.stages, proof);
  context.runner.run(pipeline::tidy, *joined.function);
  passes::summarize(joined, context.stages, proof);
  if (!passes::share_rows(joined, proof))
    return std::nullopt;
  context.runner.run(pipeline::share_loads, *joined.function);
  const Box &extent = joined.geometry.extent;
  return Threads{{directive_for("items", *joined.function, 0, extent, layout.dimensions, context)},
                 extent,
                 std::nullopt,
                 true};
}

Threads side_by_side(const Layout &layout, llvm::ArrayRef<Component> components,
                     llvm::ArrayRef<llvm::Function *> bodies, Context &context, Proof &proof) {
  using passes::thread_block;
  if (components.size() == 1)
    if (auto threads = proof.attempt(
            [&] { return as_stencil(layout, components[0].extent, *bodies[0], context, proof); }))
      return std::move(*threads);
  const CostModel cost(context);
  Uniform items = 0;
  std::vector<std::int64_t> factors;
  for (const auto &[component, body] : llvm::zip(components, bodies)) {
    items = items + passes::volume(component.extent);
    factors.push_back(cost.coarsening_for(*body, components.size()));
  }
  const Condition pays = cost.coarsening_pays(items, std::ranges::max(factors));
  // Copies of many bodies are slow to compile and add arguments, so they wait until they are
  // needed.
  if (components.size() > 1 && std::ranges::max(factors) > 1 && !Sample::likely(pays)) {
    proof.watch(pays);
    std::ranges::fill(factors, 1);
  }

  Threads threads{{}, {0, layout.extent[1], layout.extent[2]}, std::nullopt};
  for (const auto &[component, body, factor] : llvm::zip(components, bodies, factors)) {
    const Box &extent = component.extent;
    const Uniform wide = extent[0] / (factor * thread_block) * thread_block * pays.as_number();
    const Box own{extent[0] - wide * (factor - 1), extent[1], extent[2]};
    const Uniform start = divide_up(threads.global[0], thread_block) * thread_block;
    threads.schedule.push_back(
        directive_for("items", *body, start, own, layout.dimensions, context));
    if (factor > 1) {
      llvm::append_values(threads.schedule.back().numbers, factor, context.table.formula_of(wide));
      threads.is_coarsened = true;
    }
    threads.global[0] = start + own[0];
  }
  return threads;
}

} // namespace

Threads assign_threads(const Cluster &cluster, llvm::ArrayRef<Component> components,
                       llvm::ArrayRef<llvm::Function *> bodies, Placement placement,
                       Context &context, Proof &proof) {
  const Layout &layout = cluster.layout;
  const Profile &profile = context.profile;
  if (layout.needs_groups)
    return proof
        .attempt([&] { return in_serial_groups(cluster, *bodies[0], placement, context, proof); })
        .value_or(
            Threads{{{"groups", {passes::stage_number(*bodies[0])}}}, layout.extent, layout.local});
  const bool chunked =
      placement == Placement::phase
          ? profile.runs_items_in_turn
          : profile.prefers_loops &&
                llvm::none_of(bodies, [](llvm::Function *body) { return has_loop(*body); });
  Threads threads = chunked ? in_chunks(layout, components, bodies, context, proof)
                            : side_by_side(layout, components, bodies, context, proof);
  // A range that was trimmed to nothing still needs a launch that drivers accept.
  for (Uniform &size : threads.global)
    size = greatest(size, 1);
  return threads;
}

} // namespace kweld::jit
