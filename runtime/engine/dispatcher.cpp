#include "runtime/engine/dispatcher.h"

#include "runtime/engine/plan_cache.h"
#include "runtime/engine/segments.h"
#include "runtime/engine/stats.h"
#include "runtime/engine/warnings.h"

#include <algorithm>

namespace kweld {
namespace {

bool has_kernels(const Batch &batch) {
  return std::ranges::any_of(batch.launches, [](const Launch &launch) { return !!launch.kernel; });
}

void report_refusals(ReadyPlan &ready) {
  for (const Refusal &refusal : ready.plan.refusals)
    count_refusal(refusal.reason);
  if (explains_refusals() && !ready.explained.exchange(true))
    for (const Refusal &refusal : ready.plan.refusals)
      warn(to_text(refusal));
}

bool keeps_order(const Plan &plan) {
  std::uint32_t next = 0;
  return std::ranges::all_of(plan.steps, [&](const Step &step) {
    return std::ranges::all_of(step.launches, [&](auto launch) { return launch == next++; });
  });
}

/// Where the plan reorders launches, they share the time of all its steps: their timestamps must
/// still follow the order of submission.
void share_out(const Plan &plan, std::span<const StepReport> reports, std::span<Share> shares) {
  if (!keeps_order(plan)) {
    const auto parts = static_cast<std::uint32_t>(shares.size());
    for (std::uint32_t i = 0; i < parts; ++i)
      shares[i] = {reports.front().first, reports.back().last, i, parts};
    return;
  }
  for (std::size_t step = 0; step < reports.size(); ++step) {
    const auto &launches = plan.steps[step].launches;
    const auto parts = static_cast<std::uint32_t>(launches.size());
    for (std::uint32_t i = 0; i < parts; ++i)
      shares[launches[i]] = {reports[step].first, reports[step].last, i, parts};
  }
}

} // namespace

Dispatcher::Dispatcher(Engine &engine, DriverQueue &queue)
    : engine_(engine), queue_(queue), executor_(engine.device(), queue) {}

Result<DriverEventPtr> Dispatcher::dispatch(const Order &order) {
  if (order.shares)
    order.shares->resize(order.batch.launches.size());
  executor_.start(order.after);
  const Result<> issued = order.fuse && !is_one_segment(order.batch)
                              ? dispatch_segments(order)
                              : dispatch_part(order, {order.batch});
  DriverEventPtr last = executor_.take_last_event();
  KWELD_TRY(issued);
  return last;
}

Result<> Dispatcher::dispatch_segments(const Order &order) {
  const std::vector<Segment> segments = split_batch(order.batch);
  for (const Segment &segment : segments) {
    if (segment.refusal)
      report_refusal(*segment.refusal);
    KWELD_TRY(dispatch_part(
        order, {segment.batch, segment.first, segment.fusable, &segment == &segments.back()}));
  }
  return {};
}

Result<> Dispatcher::dispatch_part(const Order &order, const Part &part) {
  const std::size_t launches = part.batch.launches.size();
  const bool planned = order.fuse && part.fusable && has_kernels(part.batch);
  KWELD_ASSIGN(const auto ready, planned ? find_plan(part.batch, order.force) : nullptr);

  Executor::Run run{.batch = part.batch,
                    .plan = ready ? ready->plan : unfused(launches),
                    .bound = bound_,
                    .wants_step_events = order.shares != nullptr,
                    .wants_last_event = order.wants_event && part.is_last,
                    .force = order.force};
  if (ready) {
    report_refusals(*ready);
    run.numbers = numbers_;
    if (order.force || !ready->dropped())
      run.kernels = ready->steps;
    else
      report_refusal({.reason = Reason::slower_than_parts});
  }
  KWELD_TRY(planned && engine_.options().observer ? run_observed(run, ready) : executor_.run(run));
  if (order.shares)
    share_out(run.plan, executor_.reports(),
              std::span(*order.shares).subspan(part.first, launches));
  return {};
}

Result<std::shared_ptr<ReadyPlan>> Dispatcher::find_plan(const Batch &batch, bool force) {
  PlanCache &plans = engine_.plans();
  describe(batch, plans.device_digest(), plans.compiler_digest(), bound_);
  if (engine_.device().format == CodeFormat::none) {
    report_refusal({.reason = Reason::unsupported_device, .detail = engine_.device().name});
    return nullptr;
  }
  PlanCache::Answer answer = plans.find({batch, bound_, encoder_(bound_.request), numbers_, force});
  if (answer.compiler_failure)
    KWELD_TRY(tolerate(Reason::compiler_failure, *answer.compiler_failure));
  if (answer.no_plan_fits)
    report_refusal({.reason = Reason::guard_failed});
  return std::move(answer.plan);
}

Result<> Dispatcher::run_observed(Executor::Run run, const std::shared_ptr<ReadyPlan> &ready) {
  Observer &observer = *engine_.options().observer;
  const Executor::Run planned = run;
  // The executor's own list changes as soon as it issues a command.
  const std::vector<DriverEventPtr> after(executor_.after().begin(), executor_.after().end());
  const Dispatch dispatch{
      run.batch,
      bound_,
      run.plan,
      ready,
      run.numbers,
      queue_,
      after,
      [this, &planned](const Batch &copy, bool fused) { return rehearse(planned, copy, fused); }};
  const Choice choice = observer.before(dispatch);
  if (!run.force && (!choice.fuse || (ready && ready->dropped())))
    run.kernels = {};
  run.wants_step_events = run.wants_step_events || choice.wants_events;
  KWELD_TRY(executor_.run(run));
  observer.after(dispatch, executor_.reports());
  return {};
}

Result<> Dispatcher::rehearse(const Executor::Run &original, const Batch &copy, bool fused) {
  BoundRequest bound;
  describe(copy, bound_.request.device, bound_.request.compiler, bound);
  if (bound.memories.size() != bound_.memories.size() ||
      bound.values.size() != bound_.values.size() ||
      copy.launches.size() != original.batch.launches.size())
    return fail(ErrorKind::invalid_argument, "a rehearsal's batch is not a copy of the original");

  // The reference is the order of submission, not the plan's.
  const Plan as_submitted = unfused_plan(copy.launches.size());
  Executor executor(engine_.device(), queue_);
  KWELD_TRY(executor.run({.batch = copy,
                          .plan = fused ? original.plan : as_submitted,
                          .kernels = fused ? original.kernels : std::span<const ReadyStep>(),
                          .bound = bound,
                          .numbers = original.numbers,
                          .wants_last_event = true,
                          .force = original.force,
                          .rehearsal = true}));
  return executor.take_last_event()->wait();
}

const Plan &Dispatcher::unfused(std::size_t launches) {
  auto &steps = unfused_.steps;
  while (steps.size() < launches)
    steps.push_back({.launches = {static_cast<std::uint32_t>(steps.size())}});
  steps.resize(launches);
  return unfused_;
}

} // namespace kweld
