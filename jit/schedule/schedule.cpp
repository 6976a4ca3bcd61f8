#include "jit/schedule/schedule.h"

#include "jit/cost/cost_model.h"
#include "jit/cost/estimate.h"
#include "jit/ir/modules.h"
#include "jit/legality/internalization.h"
#include "jit/schedule/gains.h"
#include "jit/schedule/images.h"
#include "jit/schedule/threads.h"
#include "passes/passes.h"

namespace kweld::jit {

using namespace llvm;
using passes::Directive;

namespace {

void require_sub_group_size(Function &function, const Cluster &cluster) {
  for (const Node *node : cluster.nodes)
    if (node->needs_groups && node->sub_group_size != 0) {
      Constant *size =
          ConstantInt::get(Type::getInt32Ty(function.getContext()), node->sub_group_size);
      function.setMetadata("intel_reqd_sub_group_size",
                           MDNode::get(function.getContext(), ConstantAsMetadata::get(size)));
    }
}

void mark_streams(Function &function, const FusedKernel &kernel, ArrayRef<std::uint32_t> streamed) {
  for (const auto &[parameter, source] : zip(function.args(), kernel.arguments))
    if (source.kind == SourceKind::memory && is_contained(streamed, source.index))
      parameter.addAttr(Attribute::get(function.getContext(), streamed_attribute));
}

void set_range(FusedKernel &kernel, const Threads &threads, const Layout &layout,
               passes::FormulaTable &table) {
  const auto formulas = [&](const Box &box) {
    return std::array{table.formula_of(box[0]), table.formula_of(box[1]), table.formula_of(box[2])};
  };
  kernel.dimensions = layout.dimensions;
  kernel.global = formulas(threads.global);
  if (threads.local)
    kernel.local = formulas(*threads.local);
}

/// A driver that vouches only for small groups takes a larger one if the kernel is built for it.
void require_large_group(ScheduledKernel &scheduled, const Box &local, Context &context,
                         Proof &proof) {
  const auto safe = static_cast<std::int64_t>(context.profile.safe_group_items);
  if (safe == 0)
    return;
  const Condition is_small = passes::volume(local) <= safe;
  proof.watch(is_small);
  if (const auto shape = Sample::likely(is_small) ? std::nullopt : fixed_shape(local, proof))
    require_group(scheduled, *shape, context);
}

} // namespace

Function *join_bodies(const Component &component, const Cluster &cluster, const Graph &graph,
                      Context &context, Proof &proof) {
  Function *body = passes::create_stage(*graph.module);
  direct(*body, "kweld.body", body_of(component, cluster, context, proof), context);
  context.runner.run(pipeline::fuse, *body);
  direct(*body, "kweld.internalize",
         choose_windows(cluster, component.nodes, graph, context, proof), context);
  passes::attach(*body, "kweld.dead",
                 Directive{"dead", {cluster.dead.begin(), cluster.dead.end()}});
  return body;
}

tl::expected<ScheduledKernel, Cut> schedule(const Cluster &cluster, const Graph &graph,
                                            Context &context, Proof &proof, Placement placement) {
  const std::vector<Component> components = components_of(cluster, proof);
  std::vector<Function *> bodies;
  bodies.reserve(components.size());
  for (const Component &component : components) {
    bodies.push_back(join_bodies(component, cluster, graph, context, proof));
    context.runner.run(pipeline::optimize, *bodies.back());
  }
  std::vector<ByteRange> worth_specializing = values_worth_specializing(cluster, bodies, context);

  Threads threads = assign_threads(cluster, components, bodies, placement, context, proof);
  Function *stage = passes::create_stage(*graph.module);
  direct(*stage, "kweld.schedule", threads.schedule, context);
  context.runner.run(pipeline::schedule, *stage);
  if (threads.is_coarsened || !context.profile.runs_items_in_turn)
    context.runner.run(pipeline::interleave, *stage);
  if (auto cut = finish_images(*stage, cluster, graph, context))
    return tl::unexpected(std::move(*cut));
  ScheduledKernel scheduled = extract_kernel(*stage, cluster.launches, graph, context);
  if (const auto last = context.target->last_passes_in_groups();
      cluster.layout.needs_groups && !threads.is_serial && !last.empty())
    context.runner.run(last, *scheduled.module);

  FusedKernel &kernel = scheduled.kernel;
  Function &function = *scheduled.module->getFunction(kernel.entry);
  require_sub_group_size(function, cluster);
  if (!arguments_fit(kernel, context.device))
    return cut_among(cluster.launches, Reason::resource_limit, "arguments", graph);
  if (!fit_private_memory(function, threads, cluster, context, proof))
    return cut_among(cluster.launches, Reason::resource_limit, "private memory", graph);
  mark_streams(function, kernel,
               CostModel(context).streamed_memories(stages_of(cluster.nodes), context, proof));
  set_range(kernel, threads, cluster.layout, context.table);
  if (threads.local && placement == Placement::launch)
    require_large_group(scheduled, *threads.local, context, proof);
  copy_if(cluster.dead, std::back_inserter(kernel.internalized),
          [&](std::uint32_t memory) { return !is_contained(kernel.written, memory); });
  append_range(kernel.internalized, reused_temporaries(cluster, bodies));
  kernel.bytes_saved = context.table.formula_of(bytes_saved(cluster, bodies));
  scheduled.threads = std::move(threads.schedule);
  scheduled.worth_specializing = std::move(worth_specializing);
  return scheduled;
}

} // namespace kweld::jit
