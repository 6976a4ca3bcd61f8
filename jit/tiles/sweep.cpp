#include "jit/tiles/sweep.h"

#include "jit/analyse/node_builder.h"
#include "jit/cost/work.h"
#include "jit/schedule/gains.h"
#include "jit/schedule/schedule.h"
#include "jit/schedule/threads.h"
#include "passes/builtins.h"
#include "passes/stage_passes.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// Where the launch's sizes, offsets and scalars are among the values. Those it lacks are empty.
std::vector<ByteRange> slots_of(const LaunchShape &launch) {
  std::vector<ByteRange> slots;
  const auto add = [&](std::optional<std::uint32_t> at, std::uint32_t size) {
    slots.push_back({at.value_or(0), at ? size : 0});
  };
  for (const auto &at : {std::optional(launch.global_at), launch.offset_at, launch.local_at})
    add(at, 8 * launch.dimensions);
  for (const ArgumentShape &argument : launch.arguments) {
    slots.push_back(argument.value);
    add(argument.pointer.offset_at, 8);
  }
  return slots;
}

/// Has a step read each scalar that is the same in all steps from the first, so that they share it.
void share_scalars(Function &body, const LaunchShape &launch, Context &context, Proof &proof) {
  std::vector<std::vector<ByteRange>> steps;
  for (const LaunchShape &other : context.request.launches)
    if (other.program == launch.program && other.kernel == launch.kernel &&
        other.operation == launch.operation && other.arguments.size() == launch.arguments.size())
      steps.push_back(slots_of(other));
  const std::vector<ByteRange> own = slots_of(launch);
  for (CallInst *call : passes::uses_of(body, passes::Symbol::value)) {
    const std::uint32_t at = passes::symbol_of(call)->index;
    const std::uint32_t bytes = call->getType()->getIntegerBitWidth() / 8;
    const auto slot =
        find_if(own, [&](const ByteRange &each) { return at - each.position < each.size; });
    if (slot == own.end() || steps.size() < least_repeats)
      continue;
    const auto place_in = [&](const std::vector<ByteRange> &step) {
      return step[slot - own.begin()].position + (at - slot->position);
    };
    const auto agrees = [&](const std::vector<ByteRange> &step) {
      return step[slot - own.begin()].size == slot->size &&
             proof.assume_case(context.table.load(place_in(step), bytes) ==
                               context.table.load(place_in(steps[0]), bytes));
    };
    if (proof.attempt([&] { return all_of(steps, agrees); }))
      call->setArgOperand(0, IRBuilder<>(call).getInt32(place_in(steps[0])));
  }
}

OrWhyNot<Sweep> sweep_of(const Cluster &cluster, const Graph &graph, Context &context,
                         Proof &proof) {
  for (const Node *node : cluster.nodes)
    if (any_of(node->stage.accesses, [](auto &access) { return !access.touch.is_plain(); }))
      return tl::unexpected("has atomics");
  Function *body =
      join_bodies({cluster.nodes, cluster.layout.extent}, cluster, graph, context, proof);
  context.runner.run(pipeline::optimize_plainly, *body);
  std::optional<Stage> stage = Stage{body, {cluster.layout.extent, cluster.layout.local}};
  while (passes::unroll_loop(*stage, context.stages, proof))
    context.runner.run(pipeline::tidy, *body);
  if (passes::items_cooperate(*body) || any_of(instructions(*body), passes::synchronizes))
    stage = context.profile.runs_items_in_turn && cluster.layout.local
                ? with_groups_as_items(cluster, *body, context, proof)
                : std::nullopt;
  else if (passes::needs_groups(*body))
    stage = passes::dissolve_groups(*stage, proof);
  if (!stage)
    return tl::unexpected("has work-items that cooperate");
  stage->geometry.local.reset();
  for (const std::uint32_t launch : cluster.launches)
    share_scalars(*stage->function, context.request.launches[launch], context, proof);
  context.runner.run(pipeline::tidy, *stage->function);
  passes::summarize(*stage, context.stages, proof);

  Sweep sweep{footprint_of(*stage->function, context.request), cluster.launches, *stage};
  copy_if(cluster.dead, std::back_inserter(sweep.internalized),
          [&](std::uint32_t memory) { return !sweep.writes[memory]; });
  sweep.bytes_saved = bytes_saved(cluster, body);
  return sweep;
}

/// The launches may always run one after another, with all their stores.
std::vector<Cluster> taken_apart(const Cluster &cluster) {
  const auto [fewest, most] = std::ranges::minmax(
      map_to_vector(cluster.originals, [](const Node *node) { return items_of(node->stage); }));
  if (is_whole_sweep(fewest, most))
    return {cluster};
  std::vector<Cluster> lone;
  for (const Node *node : cluster.originals) {
    Cluster &own = lone.emplace_back(Cluster{{{node->launch}, {node}, {node}}});
    own.layout.dimensions = node->dimensions;
    own.layout.extent = node->extent();
    own.layout.local = node->stage.geometry.local;
    own.layout.needs_groups = node->needs_groups;
  }
  return lone;
}

} // namespace

OrWhyNot<std::vector<Sweep>> sweeps_of(const Cluster &cluster, const Graph &graph, Context &context,
                                       Proof &proof) {
  std::vector<Sweep> sweeps;
  for (const Cluster &each : taken_apart(cluster)) {
    auto sweep = sweep_of(each, graph, context, proof);
    if (!sweep)
      return tl::unexpected(sweep.error());
    sweeps.push_back(std::move(*sweep));
  }
  return sweeps;
}

} // namespace kweld::jit
