#pragma once

#include "runtime/model/profile.h"
#include "runtime/record/trials/plan_gate.h"

#include <map>

namespace kweld::record {

/// Puts each batch before the gate, and lets `kweld explain` see it. That command times no loops,
/// so here it drops the plans that `kweld run` would drop for being slow.
class BatchObserver final : public Observer {
public:
  explicit BatchObserver(const std::shared_ptr<Context> &context);

  /// Of the next batch. `cause` is what it was cut for.
  void expect(std::string_view cause, const PlanGate::BatchInfo &batch);
  [[nodiscard]] const Outcome &outcome() const { return gate_.outcome(); }
  [[nodiscard]] bool explains() const { return explains_; }

  Result<Choice> before(const Dispatch &dispatch) override;
  void after(const Dispatch &dispatch, std::span<const StepReport> steps) override;

private:
  Speedup measure(const Dispatch &dispatch);
  /// Reports the refusal if it is.
  bool is_too_slow(const Dispatch &dispatch);

  PlanGate gate_;
  const bool explains_;
  Profile profile_;
  /// The plans whose steps have been timed, and the times of the present batch if it is the first.
  std::map<std::weak_ptr<ReadyPlan>, Speedup, std::owner_less<>> timed_;
  std::vector<StepTimes> times_;
  std::string_view cause_;
  Verdict verdict_ = Verdict::undecided;
  std::chrono::steady_clock::time_point issued_;
};

} // namespace kweld::record
