#include "jit/planner.h"

#include "jit/analyse/analyse.h"
#include "jit/analyse/launch.h"
#include "jit/cost/estimate.h"
#include "jit/emit/emit.h"
#include "jit/legality/internalization.h"
#include "jit/printers.h"
#include "jit/spans.h"

namespace kweld::jit {
namespace {

/// Takes each part through the last three phases. One that fails in any is split in two.
class StepCompiler {
public:
  StepCompiler(const Graph &graph, const Partition &partition, ClusterFormer &former,
               Context &context, Proof &proof)
      : graph_(graph), former_(former), context_(context), proof_(proof) {
    for (const Launches &part : partition.parts)
      llvm::append_range(order_, part);
    later_ = order_;
  }

  void add_step(Step step, Plan &plan) {
    later_ = later_.drop_front(step.launches.size());
    plan.steps.push_back(std::move(step));
  }

  void add_steps(const Launches &part, Plan &plan) {
    const auto is_kernel = [&](std::uint32_t launch) {
      return context_.request.launches[launch].operation == Operation::kernel;
    };
    std::optional<std::uint32_t> culprit;
    const auto compile_part = [&]() -> std::optional<FusedKernel> {
      if (llvm::none_of(part, is_kernel))
        return std::nullopt;
      const Condition pays = part.size() == 1 ? rescheduling_pays(part[0]) : Condition(1);
      if (!Sample::likely(pays)) {
        proof_.watch(pays);
        return std::nullopt;
      }
      auto kernel = compile(part, plan);
      if (!kernel) {
        plan.refusals.push_back(kernel.error().refusal);
        culprit = kernel.error().culprit;
        return std::nullopt;
      }
      if (!pays.as_number().is_constant())
        kernel->worthwhile = context_.table.formula_of(pays.as_number());
      return std::move(*kernel);
    };
    if (auto kernel = proof_.attempt(compile_part); kernel || part.size() == 1) {
      add_step({part, std::move(kernel)}, plan);
      return;
    }
    const auto middle = culprit ? std::max(llvm::find(part, *culprit), part.begin() + 1)
                                : part.begin() + std::ssize(part) / 2;
    add_steps({part.begin(), middle}, plan);
    add_steps({middle, part.end()}, plan);
  }

private:
  /// A lone kernel is compiled only where its own schedule suits the device badly: a grid-stride
  /// loop where items run in turn, or a size that no useful work-group size divides.
  Condition rescheduling_pays(std::uint32_t launch) {
    const LaunchShape &shape = context_.request.launches[launch];
    const auto &guarded = graph_.launches[launch].node;
    if (!guarded)
      return Condition(0);
    if (const Node &node = Sample::likely(*guarded); node.needs_groups)
      return has_portable_groups(&node) ? CostModel(context_).lockstep_pays(node.stage)
                                        : Condition(0);
    if (Sample::likely(*guarded).flattened)
      return Condition(context_.profile.runs_items_in_turn ? 1 : 0);
    return shape.local_at
               ? Condition(0)
               : CostModel(context_).regrouping_pays(context_.table.load(shape.global_at, 8));
  }

  tl::expected<FusedKernel, Cut> compile(const Launches &part, Plan &plan) {
    const auto cluster = former_.form_final(part, later_.drop_front(part.size()), proof_);
    auto scheduled = cluster.and_then(
        [&](const Cluster &formed) { return schedule(formed, graph_, context_, proof_); });
    if (!scheduled)
      return tl::unexpected(scheduled.error());
    if (context_.keep_ir)
      scheduled->kernel.dumps = {{"cluster.txt", to_text(*cluster)},
                                 {"before.ll", stages_as_text(*cluster, context_.request)},
                                 {"after.ll", to_text(*scheduled)}};
    auto kernel = emit(std::move(*scheduled), part, graph_, context_, plan);
    if (kernel)
      llvm::append_range(plan.refusals, notes_on_properties(*cluster, graph_));
    return kernel;
  }

  const Graph &graph_;
  ClusterFormer &former_;
  Context &context_;
  Proof &proof_;
  Launches order_;
  /// The launches that have no step yet.
  llvm::ArrayRef<std::uint32_t> later_;
};

Plan compile_steps(const Graph &graph, const Partition &partition, ClusterFormer &former,
                   Context &context, Proof &proof) {
  Plan plan{.refusals = graph.refusals};
  for (const Cut &cut : partition.cuts) {
    plan.refusals.push_back(cut.refusal);
    for (const Condition &missed : cut.missed)
      proof.watch(missed);
  }
  for (const AnalysedLaunch &launch : graph.launches)
    if (launch.node && launch.assumes_null)
      proof.use(*launch.node);
  StepCompiler compiler(graph, partition, former, context, proof);
  std::vector<Span> spans = compile_spans(partition, graph, former, context, proof, plan);
  auto span = spans.begin();
  for (std::size_t part = 0; part < partition.parts.size();) {
    if (span == spans.end() || span->first_part != part) {
      compiler.add_steps(partition.parts[part++], plan);
      continue;
    }
    part += span->parts;
    compiler.add_step(std::move(span++->step), plan);
  }

  for (const Step &step : plan.steps)
    for (const std::uint32_t launch : step.launches) {
      plan.order_dependent |= graph.launches[launch].order_dependent;
      if (const auto &node = graph.launches[launch].node;
          node && graph.launches[launch].order_dependent)
        llvm::append_range(plan.unordered, unordered_memories(Sample::likely(*node).stage));
      plan.inexact |= step.fused && graph.launches[launch].inexact;
      plan.has_fast_math |= step.fused && graph.launches[launch].has_fast_math;
    }
  llvm::append_range(plan.refusals, ignored_promotions(plan.steps, graph));
  plan.refusals = standing_refusals(plan, plan.refusals);
  return plan;
}

} // namespace

Result<Plan> make_plan(const FusionJob &job) {
  KWELD_TRY(check_job(job));
  Context context(job);
  std::vector<Dump> dumps;
  const auto dump = [&](const char *name, const auto &value) {
    if (job.keep_ir)
      dumps.push_back({name, to_text(value)});
  };

  Kernels kernels = read_kernels(context);
  dump("kernels.ll", *kernels.module);
  const Graph graph = analyse(std::move(kernels), context);
  dump("graph.txt", graph);
  ClusterFormer former(graph, context);
  const Partition parts = partition(graph, former, context);
  dump("partition.txt", parts);
  Plan plan = Proof::conclude(
      [&](Proof &proof) { return compile_steps(graph, parts, former, context, proof); },
      [&](Plan steps, const passes::Premises &premises) {
        return with_guards(std::move(steps), premises, context.table);
      });
  plan.dumps = std::move(dumps);
  return plan;
}

} // namespace kweld::jit
