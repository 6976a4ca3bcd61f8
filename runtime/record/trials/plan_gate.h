#pragma once

#include "runtime/execute/observer.h"
#include "runtime/record/traces/trace.h"
#include "runtime/record/trials/verification.h"

namespace kweld::record {

/// Lets a plan be used only if it has passed its trial, now or in an earlier run, and does not
/// raise the program's peak memory.
class PlanGate {
public:
  struct BatchInfo {
    Trace *trace = nullptr;
    /// Whether a trial is waited for. If not, the batch runs unfused and the trial follows it.
    bool waits = false;
    /// Of the device's memory.
    std::uint64_t free_bytes = 0;
    /// As `raises_peak_memory` takes them.
    std::span<const Memory *const> filled;
    /// If not, a plan that needs a trial only counts as being on it.
    bool starts_trials = true;
  };

  /// With `--verify`, every plan is tried anew, and the journal is told how it went.
  explicit PlanGate(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  /// For the batches that follow.
  void expect(const BatchInfo &batch);
  [[nodiscard]] const Outcome &outcome() const { return outcome_; }

  /// In strict mode, a plan that differs is an error.
  Result<Choice> admit(const Dispatch &dispatch);
  /// Empty unless a trial of the batch could be waited for.
  std::vector<StepTimes> time_steps(const Dispatch &dispatch);

private:
  struct TrialState;

  std::shared_ptr<TrialState> load_state(const Dispatch &dispatch);
  [[nodiscard]] bool has_room_for(const Dispatch &dispatch) const;
  Result<Outcome::Kind> judge(const Dispatch &dispatch, Choice &choice);
  Result<> start_trial(const Dispatch &dispatch, const std::shared_ptr<TrialState> &state,
                       std::uint64_t steps, Choice &choice);

  std::shared_ptr<Context> context_;
  BatchInfo batch_;
  Outcome outcome_;
};

} // namespace kweld::record
