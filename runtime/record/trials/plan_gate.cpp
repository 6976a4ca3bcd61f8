#include "runtime/record/trials/plan_gate.h"

#include "runtime/compile/background.h"
#include "runtime/compile/default_compiler.h"
#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/model/encoding.h"
#include "runtime/record/journal.h"
#include "runtime/record/trials/peak_memory.h"
#include "runtime/record/trials/trial.h"

#include <mutex>

namespace kweld::record {
namespace {

using Kind = Outcome::Kind;

constexpr const char *how_to_report =
    ". The results are those of the plain run. Please report this as a fault in kweld, with the "
    "output of `kweld doctor` and the folder that `kweld explain --dump DIR -- PROGRAM` fills";

std::uint64_t steps_to_fuse(const Dispatch &dispatch) {
  std::uint64_t steps = 0;
  for (std::size_t i = 0; i < dispatch.plan.steps.size(); ++i)
    if (const auto &fused = dispatch.plan.steps[i].fused;
        fused && (!fused->worthwhile || holds(dispatch.numbers[*fused->worthwhile])))
      steps |= std::uint64_t{1} << (i % 64);
  return steps;
}

/// The compiler keeps a resident kernel short, but must guess at loops that the data bound.
bool is_long_resident(const Plan &plan, const TrialTiming &trial) {
  constexpr Nanoseconds longest = 500'000'000;
  return trial.plain_time > longest && std::ranges::any_of(plan.steps, [](const Step &step) {
           return step.fused && !step.fused->structure.empty();
         });
}

Kind refuse(Reason reason, Kind kind) {
  report_refusal({.reason = reason});
  return kind;
}

} // namespace

/// What is stored of a plan's trials.
struct TrialRecord {
  /// One bit for each step that has been compared, since some are fused only at some sizes.
  std::uint64_t steps = 0;
  std::string difference;
  std::uint64_t bytes = 0;
  TrialTiming trial;
};

/// What is known of one plan. A trial in the background writes to it.
struct PlanGate::TrialState {
  std::mutex mutex;
  cache::Entry entry;
  TrialRecord record;
  bool on_trial = false;
  /// Why the latest trial came to no end.
  std::optional<Error> failure;
  /// The trace that has a hint to preload the plan.
  const Trace *trace = nullptr;
};

void PlanGate::expect(const BatchInfo &batch) {
  batch_ = batch;
  outcome_ = {};
}

Result<Choice> PlanGate::admit(const Dispatch &dispatch) {
  Choice choice;
  KWELD_ASSIGN(const Kind kind, judge(dispatch, choice));
  outcome_.kind = std::max(outcome_.kind, kind);
  choice.fuse = kind == Kind::fused || kind == Kind::unfusable;
  return choice;
}

std::shared_ptr<PlanGate::TrialState> PlanGate::load_state(const Dispatch &dispatch) {
  auto state = std::make_shared<TrialState>();
  const Request &request = dispatch.bound.request;
  state->entry = {digest_of("trial 1 " + encode(request) + encode(dispatch.plan)), request.compiler,
                  "trial", "whether a plan gives its launches' bytes"};
  if (!settings().verify)
    state->record = default_compiler()->load<TrialRecord>(state->entry.key).value_or(TrialRecord());
  return state;
}

Result<Kind> PlanGate::judge(const Dispatch &dispatch, Choice &choice) {
  if (!dispatch.ready)
    return dispatch.awaits_plan ? Kind::awaited : Kind::refused;
  const std::uint64_t steps = steps_to_fuse(dispatch);
  if (steps == 0)
    return Kind::unfusable;
  if (raises_peak_memory(dispatch, batch_.filled))
    return refuse(Reason::more_memory, Kind::exceeds_memory);

  std::shared_ptr<void> &observer_data = dispatch.ready->observer_data;
  if (!observer_data)
    observer_data = load_state(dispatch);
  TrialState &state = *static_cast<TrialState *>(observer_data.get());
  if (Trace *trace = batch_.trace; std::exchange(state.trace, trace) != trace)
    trace->add_preload_hint(dispatch.bound);

  std::unique_lock lock(state.mutex);
  const TrialRecord &record = state.record;
  if ((settings().trial || settings().verify) && (steps & ~record.steps) != 0 &&
      record.difference.empty() && !state.on_trial && !state.failure) {
    if (!batch_.starts_trials && Trial::is_possible(dispatch.plan))
      return Kind::on_trial;
    lock.unlock();
    const Result<> held =
        start_trial(dispatch, std::static_pointer_cast<TrialState>(observer_data), steps, choice);
    if (!held)
      return refuse(Reason::too_large_to_try, Kind::refused);
    lock.lock();
  }
  if (state.on_trial || choice.after)
    return Kind::on_trial;
  if (state.failure && state.failure->kind == ErrorKind::build_failed) {
    KWELD_TRY(tolerate(Reason::driver_failure, *state.failure));
    return Kind::refused;
  }
  if (std::exchange(state.failure, std::nullopt))
    return refuse(Reason::too_large_to_try, Kind::refused);
  if (!record.difference.empty()) {
    dispatch.ready->dropped = true;
    refuse(Reason::trial_failed, Kind::refused);
    if (settings().strict && !settings().verify && !dispatch.plan.order_dependent)
      return fail(ErrorKind::driver, record.difference);
    return Kind::refused;
  }
  if (!settings().verify && is_long_resident(dispatch.plan, record.trial) &&
      context_->device().kind != DeviceKind::cpu)
    return refuse(Reason::resource_limit, Kind::refused);
  if (const std::uint64_t bytes =
          record.trial.speedup != 0 ? Trial::bytes_needed(dispatch.bound) : 0;
      bytes <= 2 * record.bytes && record.bytes <= 2 * bytes)
    outcome_.trial = record.trial;
  return Kind::fused;
}

bool PlanGate::has_room_for(const Dispatch &dispatch) const {
  const std::uint64_t bound = settings().trial_memory;
  return Trial::bytes_needed(dispatch.bound) <= (bound != 0 ? bound : batch_.free_bytes / 2);
}

std::vector<StepTimes> PlanGate::time_steps(const Dispatch &dispatch) {
  if (!batch_.waits || !Trial::is_possible(dispatch.plan) || !has_room_for(dispatch))
    return {};
  return Trial::begin(context_, dispatch)
      .and_then([&](const auto &trial) { return trial->time_steps(dispatch); })
      .value_or(std::vector<StepTimes>());
}

/// Fails if there is no room for the copies.
Result<> PlanGate::start_trial(const Dispatch &dispatch, const std::shared_ptr<TrialState> &state,
                               std::uint64_t steps, Choice &choice) {
  const bool verifies = settings().verify;
  if (!Trial::is_possible(dispatch.plan)) {
    if (verifies)
      note_verification({.skipped = 1});
    state->record.steps = ~std::uint64_t{0};
    return {};
  }
  const std::uint64_t bytes = Trial::bytes_needed(dispatch.bound);
  if (!has_room_for(dispatch))
    return fail(ErrorKind::out_of_memory, "");
  KWELD_ASSIGN(const auto trial, Trial::begin(context_, dispatch));

  const Plan &plan = dispatch.plan;
  const bool approximate = verifies ? plan.has_fast_math && settings().verify_ulps == 0
                                    : plan.has_fast_math || plan.inexact || plan.order_dependent;
  const auto conclude = [=, is_conclusive = verifies || !dispatch.plan.order_dependent](
                            const Dispatch *unissued) {
    const Result<TrialResult> result = trial->run({settings().verify_ulps, approximate}, unissued);
    const std::lock_guard lock(state->mutex);
    state->on_trial = false;
    if (!result) {
      state->failure = result.error();
      return;
    }
    count(Counter::trials);
    const auto &[difference, plain, fused] = *result;
    const Speedup speedup = speedup_of(static_cast<double>(plain), static_cast<double>(fused));
    state->record = {state->record.steps | steps, difference, bytes,
                     plain != 0 ? TrialTiming{speedup, plain, unissued != nullptr} : TrialTiming{}};
    if (verifies)
      return note_verification(difference.empty() ? Verification{.equal = 1}
                                                  : Verification{.differences = {difference}});
    if (!difference.empty() && is_conclusive)
      warn(difference + how_to_report);
    cache::Entry entry = state->entry;
    entry.payload = encode(state->record);
    save_in_background(std::move(entry));
  };

  if (batch_.waits) {
    conclude(&dispatch);
    return {};
  }
  choice.after = trial->copied();
  state->on_trial = true;
  if (!background::post_after(background::Worker::tester, *trial->copied(),
                              [conclude, pending = pending_on(batch_.trace->replay.demand)] {
                                if (!background::is_stopping())
                                  conclude(nullptr);
                              }))
    state->on_trial = false;
  return {};
}

} // namespace kweld::record
