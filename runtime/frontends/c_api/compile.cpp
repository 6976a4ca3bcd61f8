#include "runtime/frontends/c_api/compile.h"

#include "runtime/compile/compiler.h"
#include "runtime/execute/plan_cache.h"
#include "runtime/execute/segments.h"
#include "runtime/model/encoding.h"

namespace kweld::c_api {
namespace {

/// For a batch with a kernel that is excluded, or that the compiler cannot read.
Plan plan_without_compiler(const Batch &batch) {
  Plan plan = unfused_plan(batch.launches.size());
  for (const Segment &segment : split_batch(batch))
    if (segment.refusal)
      plan.refusals.push_back(*segment.refusal);
  return plan;
}

} // namespace

Result<BoundRequest> describe_batch(const kweld_batch &batch, const FusionOptions &options) {
  if (batch.batch.launches.size() > max_request_launches)
    return invalid("at most " + std::to_string(max_request_launches) +
                   " launches can be compiled at once");
  const PlanCache &plans = batch.host->engine->plans();
  BoundRequest bound;
  describe(batch.batch, plans.device_digest(), plans.compiler_digest(), bound);
  bound.request.options = options;
  bound.request.options.exported = true;
  return bound;
}

Plan plan_for_failed_guard(std::size_t launches) {
  Plan plan = unfused_plan(launches);
  plan.refusals.push_back({.reason = Reason::guard_failed});
  return plan;
}

Result<Plan> find_plan(const kweld_batch &batch, const BoundRequest &bound) {
  const Engine &engine = *batch.host->engine;
  const std::size_t launches = batch.batch.launches.size();
  if (engine.device().format == CodeFormat::none)
    return fail(ErrorKind::unsupported, engine.device().name + " takes no code that kweld writes");
  if (launches == 0 || !is_one_segment(batch.batch))
    return plan_without_compiler(batch.batch);

  FusionJob job{.request = bound.request, .sample = bound.values, .device = engine.device()};
  for (const Program *program : bound.programs)
    job.programs.push_back(*program);
  Plan fallback = plan_for_failed_guard(launches);
  std::vector<std::int64_t> numbers;
  for (; job.variant < max_plan_variants; ++job.variant) {
    KWELD_ASSIGN(Plan plan, engine.options().compiler->fuse(job));
    evaluate(plan.formulas, bound.values, numbers);
    const Fit fit = fit_of(plan, numbers);
    if (fit == Fit::best || encode(plan) == encode(fallback))
      return plan;
    if (fit == Fit::right)
      fallback = std::move(plan);
  }
  return fallback;
}

} // namespace kweld::c_api
