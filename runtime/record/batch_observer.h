#pragma once

#include "runtime/model/profile.h"
#include "runtime/record/trials/plan_gate.h"

#include <set>

namespace kweld::record {

/// Puts each batch before the gate, and lets `kweld explain` see it.
class BatchObserver final : public Observer {
public:
  explicit BatchObserver(const std::shared_ptr<Context> &context);

  /// Of the next batch. `cause` is what it was cut for.
  void expect(std::string_view cause, const PlanGate::BatchInfo &batch);
  [[nodiscard]] const Outcome &outcome() const { return gate_.outcome(); }

  Result<Choice> before(const Dispatch &dispatch) override;
  void after(const Dispatch &dispatch, std::span<const StepReport> steps) override;

private:
  PlanGate gate_;
  const bool explains_;
  Profile profile_;
  /// The plans whose steps have been timed, and the times of the present batch if it is the first.
  std::set<std::weak_ptr<ReadyPlan>, std::owner_less<>> timed_;
  std::vector<StepTimes> times_;
  std::string_view cause_;
  std::chrono::steady_clock::time_point issued_;
};

} // namespace kweld::record
