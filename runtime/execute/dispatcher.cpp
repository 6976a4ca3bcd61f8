#include "runtime/execute/dispatcher.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/stats.h"
#include "runtime/execute/plan_cache.h"
#include "runtime/execute/segments.h"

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

Result<DriverEventPtr> Dispatcher::dispatch(const Submission &submission) {
  if (submission.shares)
    submission.shares->resize(submission.batch.launches.size());
  executor_.start(submission.after);
  const Result<> issued = submission.fuse && !is_one_segment(submission.batch)
                              ? dispatch_segments(submission)
                              : dispatch_part(submission, {submission.batch});
  DriverEventPtr last = executor_.take_last_event();
  KWELD_TRY(issued);
  return last;
}

Result<> Dispatcher::dispatch_segments(const Submission &submission) {
  const std::vector<Segment> segments = split_batch(submission.batch);
  for (const Segment &segment : segments) {
    if (segment.refusal)
      report_refusal(*segment.refusal);
    KWELD_TRY(dispatch_part(
        submission, {segment.batch, segment.first, segment.fusable, &segment == &segments.back()}));
  }
  return {};
}

Result<> Dispatcher::dispatch_part(const Submission &submission, const Part &part) {
  const std::size_t launches = part.batch.launches.size();
  const bool planned = submission.fuse && part.fusable && has_kernels(part.batch);
  Replay &replay = submission.replay ? *submission.replay : latest_;
  KWELD_ASSIGN(const Found found,
               planned ? find_plan(part.batch, replay, submission.force) : Found());
  const auto &ready = found.ready;

  Executor::Run run{.batch = part.batch,
                    .plan = ready ? ready->plan : unfused(launches),
                    .bound = replay.bound,
                    .wants_step_events = submission.shares != nullptr,
                    .wants_last_event = submission.wants_event && part.is_last,
                    .force = submission.force};
  if (ready) {
    report_refusals(*ready);
    run.numbers = numbers_;
    run.kernels = ready->steps;
  }
  const Plan *followed = &run.plan;
  if (planned && engine_.options().observer) {
    KWELD_ASSIGN(followed, run_observed(run, found));
  } else {
    KWELD_TRY(executor_.run(run));
  }
  if (submission.shares)
    share_out(*followed, executor_.reports(),
              std::span(*submission.shares).subspan(part.first, launches));
  return {};
}

Result<Dispatcher::Found> Dispatcher::find_plan(const Batch &batch, Replay &replay, bool force) {
  PlanCache &plans = engine_.plans();
  if (!describe(batch, plans.device_digest(), plans.compiler_digest(), replay.bound))
    replay.sequence.reset();
  if (engine_.device().format == CodeFormat::none) {
    report_refusal({.reason = Reason::unsupported_device, .detail = engine_.device().name});
    return Found();
  }
  PlanCache::Answer answer = plans.find({batch, replay, encoder_, numbers_, force});
  if (answer.compiler_failure)
    KWELD_TRY(tolerate(Reason::compiler_failure, *answer.compiler_failure));
  if (answer.no_plan_fits)
    report_refusal({.reason = Reason::guard_failed});
  const bool awaited = !answer.plan && !answer.compiler_failure && !answer.no_plan_fits;
  return Found{std::move(answer.plan), awaited};
}

/// Gives the plan that was followed. A batch that may not fuse keeps even its own order.
Result<const Plan *> Dispatcher::run_observed(Executor::Run run, const Found &found) {
  Observer &observer = *engine_.options().observer;
  // The executor's own list changes as soon as it issues a command.
  const std::vector<DriverEventPtr> after(executor_.after().begin(), executor_.after().end());
  const auto dispatch_by = [&](const Plan &plan) {
    return Dispatch{run.batch,     run.bound,   plan,   found.ready,
                    found.awaited, run.numbers, queue_, after};
  };
  KWELD_ASSIGN(Choice choice, observer.before(dispatch_by(run.plan)));
  if (choice.after)
    executor_.follow(std::move(choice.after));
  run.wants_step_events = run.wants_step_events || choice.wants_events;
  const Plan &plan = choice.fuse ? run.plan : unfused(run.batch.launches.size());
  KWELD_TRY(executor_.run({run.batch, plan, run.kernels, run.bound, run.numbers,
                           run.wants_step_events, run.wants_last_event, run.force}));
  observer.after(dispatch_by(plan), executor_.reports());
  return &plan;
}

const Plan &Dispatcher::unfused(std::size_t launches) {
  auto &steps = unfused_.steps;
  while (steps.size() < launches)
    steps.push_back({.launches = {static_cast<std::uint32_t>(steps.size())}});
  steps.resize(launches);
  return unfused_;
}

} // namespace kweld
