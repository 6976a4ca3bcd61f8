#include "jit/schedule/threads.h"

#include "jit/cost/cost_model.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/waiting.h"
#include "passes/stage_passes.h"

#include <llvm/Analysis/LoopInfo.h>

namespace kweld::jit {
namespace {

/// Puts the first loop that strides across memory in lockstep. False if there is none left.
bool gather_a_loop(Stage &stage, Context &context) {
  context.runner.run(pipeline::tidy, *stage.function);
  // Any order of the items is right, so what the summary assumes needs no guard.
  return Proof::run([&](Proof &proof) -> tl::expected<bool, bool> {
           passes::summarize(stage, context.stages, proof);
           for (const passes::Access &access : stage.accesses)
             if (const passes::Term *stride = CostModel::grid_stride_of(access);
                 stride &&
                 passes::run_in_lockstep(*stage.function,
                                         *static_cast<const llvm::Loop *>(stride->atom.source),
                                         context.runner.analyses()))
               return true;
           return tl::unexpected(false);
         })
      .has_value();
}

} // namespace

std::optional<Stage> with_groups_as_items(const Cluster &cluster, llvm::Function &body,
                                          Context &context, Proof &proof) {
  const Box &extent = cluster.layout.extent;
  const auto shape = fixed_shape(*cluster.layout.local, proof);
  if (!shape || !llvm::all_of(cluster.nodes, has_portable_groups))
    return std::nullopt;
  Stage stage{passes::clone_stage(body), {extent, cluster.layout.local}};
  while (gather_a_loop(stage, context)) {
  }
  if (!passes::serialize_groups(*stage.function, *shape))
    return std::nullopt;
  context.runner.run(pipeline::tidy_serial, *stage.function);
  if (private_array_bytes(*stage.function) > context.profile.max_private_bytes)
    return std::nullopt;
  const auto &[x, y, z] = *shape;
  return Stage{stage.function, {{extent[0] / x, extent[1] / y, extent[2] / z}, Box{1, 1, 1}}};
}

std::optional<Threads> in_serial_groups(const Cluster &cluster, llvm::Function &body,
                                        Placement placement, Context &context, Proof &proof) {
  const bool is_wanted =
      placement == Placement::phase
          ? context.profile.runs_items_in_turn
          : llvm::any_of(cluster.nodes, [&](const Node *node) {
              return Sample::likely(CostModel(context).lockstep_pays(node->stage));
            });
  const auto stage = is_wanted ? with_groups_as_items(cluster, body, context, proof) : std::nullopt;
  if (!stage)
    return std::nullopt;
  return Threads{.schedule = {{"groups", {passes::stage_number(*stage->function)}}},
                 .global = stage->geometry.extent,
                 .local = stage->geometry.local,
                 .is_serial = true};
}

bool has_portable_groups(const Node *node) {
  llvm::Function &function = *node->stage.function;
  return passes::has_only_uniform_barriers(function) && !passes::find_wait(function) &&
         (!node->needs_groups || node->sub_group_size == 0);
}

} // namespace kweld::jit
