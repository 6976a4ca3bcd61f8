#include "jit/resident/phase.h"

#include "jit/cost/cost_model.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/analysis/divergence.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

void find_cooperation(Phase &phase) {
  for (Instruction &instruction : instructions(phase.function())) {
    phase.has_barrier |= passes::is_barrier(instruction);
    phase.has_local_memory |=
        any_of(passes::touches_of(instruction), std::mem_fn(&passes::Touch::reaches_local));
  }
}

/// As the engine would choose it.
GroupShape free_shape(const Box &global, const Profile &profile) {
  std::int64_t left = profile.runs_items_in_turn ? 1 : profile.schedule.map_threads;
  const bool is_row = global[1].is(1) && global[2].is(1);
  GroupShape shape{is_row ? left : std::min<std::int64_t>(left, profile.longest_group_row), 1, 1};
  left /= shape[0];
  while (shape[1] < left && Sample::likely(shape[1] + 1 <= global[1]))
    shape[1] *= 2;
  shape[global[2].is(1) ? 0 : 2] *= left / shape[1];
  return shape;
}

} // namespace

OrWhyNot<Phase> phase_of(const Cluster &cluster, const Graph &graph, Context &context,
                         Proof &proof) {
  Uniform femtoseconds = 0;
  Uniform computing = 0;
  bool loses_vectors = false;
  for (const Node *node : cluster.nodes) {
    if (!has_portable_groups(node))
      return tl::unexpected("has sub-groups, a wait, or a barrier that some items might miss");
    femtoseconds = femtoseconds + femtoseconds_of(node->stage, context);
    if (!context.profile.runs_items_in_turn)
      computing = computing + arithmetic_of_an_item(node->stage, context);
    loses_vectors |=
        !cluster.layout.needs_groups && any_of(node->stage.accesses, CostModel::grid_stride_of) &&
        none_of(node->stage.accesses, [](auto &access) { return access.offset.has_opaque_term(); });
  }
  auto scheduled = schedule(cluster, graph, context, proof, Placement::phase);
  if (!scheduled)
    return tl::unexpected("exceeds a limit on arguments or private memory");

  Phase phase{std::move(*scheduled)};
  const FusedKernel &kernel = phase.scheduled.kernel;
  const auto box_of = [&](const std::array<Formula, 3> &sizes) {
    return Box{context.table.at(sizes[0]), context.table.at(sizes[1]), context.table.at(sizes[2])};
  };
  const Box global = box_of(kernel.global);
  const auto local = kernel.local ? fixed_shape(box_of(*kernel.local), proof)
                                  : free_shape(global, context.profile);
  if (!local)
    return tl::unexpected("has no fixed work-group size");
  phase.local = *local;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    phase.groups[dimension] = divide_up(global[dimension], phase.local[dimension]);
  phase.femtoseconds = femtoseconds;
  phase.group_femtoseconds = computing * (phase.items() * context.device.compute_units);
  phase.loses_vectors = loses_vectors;
  find_cooperation(phase);
  if (context.profile.runs_items_in_turn && phase.items() != 1)
    return tl::unexpected("keeps pointers or too much private memory across its barriers");
  return phase;
}

Phase phase_of(Function &stage, const Box &groups, const GroupShape &local,
               const Launches &launches, const Graph &graph, Context &context) {
  Function *threads = passes::create_stage(*graph.module);
  direct(*threads, "kweld.schedule", passes::Directive{"groups", {passes::stage_number(stage)}},
         context);
  context.runner.run(pipeline::schedule, *threads);
  Phase phase{extract_kernel(*threads, launches, graph, context), groups, local};
  find_cooperation(phase);
  return phase;
}

} // namespace kweld::jit
