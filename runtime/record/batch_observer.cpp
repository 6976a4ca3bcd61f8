#include "runtime/record/batch_observer.h"

#include "runtime/config/diagnostics.h"
#include "runtime/record/journal.h"

namespace kweld::record {
namespace {

Speedup speedup_in(const Plan &plan, std::span<const StepTimes> times) {
  std::uint64_t plain = 0;
  std::uint64_t fused = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    plain += times[i].plain_nanoseconds;
    fused += plan.steps[i].fused ? times[i].fused_nanoseconds : times[i].plain_nanoseconds;
  }
  return times.empty() ? no_speedup
                       : speedup_of(static_cast<double>(plain), static_cast<double>(fused));
}

bool is_kept(Speedup speedup) { return Profitability{.trial = {speedup}}.favours_fusing(); }

} // namespace

BatchObserver::BatchObserver(const std::shared_ptr<Context> &context)
    : gate_(context), explains_(describes_sequences()), profile_(profile_of(context->device())) {}

void BatchObserver::expect(std::string_view cause, const PlanGate::BatchInfo &batch) {
  cause_ = cause;
  gate_.expect(batch);
  if (explains_) {
    verdict_ = batch.trace ? batch.trace->verdict : Verdict::undecided;
    take_reported_refusals();
  }
}

/// A busy machine can make any one timing a loss, so a loss is measured again.
Speedup BatchObserver::measure(const Dispatch &dispatch) {
  constexpr int retries = 3;
  times_ = gate_.time_steps(dispatch);
  for (int retry = 0; retry < retries && !is_kept(speedup_in(dispatch.plan, times_)); ++retry) {
    const std::vector<StepTimes> again = gate_.time_steps(dispatch);
    for (std::size_t i = 0; i < again.size(); ++i)
      times_[i] = {std::min(times_[i].plain_nanoseconds, again[i].plain_nanoseconds),
                   std::min(times_[i].fused_nanoseconds, again[i].fused_nanoseconds)};
  }
  return speedup_in(dispatch.plan, times_);
}

bool BatchObserver::is_too_slow(const Dispatch &dispatch) {
  if (verdict_ == Verdict::drop) {
    report_refusal({.reason = Reason::slower_than_parts, .detail = "by a stored timing"});
    return true;
  }
  const auto [timed, is_new] = timed_.try_emplace(dispatch.ready);
  if (is_new)
    timed->second = measure(dispatch);
  if (verdict_ == Verdict::keep || is_kept(timed->second))
    return false;
  report_refusal({.reason = Reason::slower_than_parts,
                  .detail = "measured at " + std::to_string(100 * timed->second / no_speedup) +
                            "% of the plain speed"});
  return true;
}

Result<Choice> BatchObserver::before(const Dispatch &dispatch) {
  Result<Choice> choice = gate_.admit(dispatch);
  if (choice && explains_) {
    choice->wants_events = true;
    times_.clear();
    if (choice->fuse && dispatch.ready && outcome().kind == Outcome::Kind::fused)
      choice->fuse = !is_too_slow(dispatch);
    issued_ = std::chrono::steady_clock::now();
  }
  return choice;
}

void BatchObserver::after(const Dispatch &dispatch, std::span<const StepReport> steps) {
  if (explains_)
    note_batch({dispatch, steps, times_, profile_, cause_, take_reported_refusals()}, issued_);
}

} // namespace kweld::record
