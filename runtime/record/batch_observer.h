#pragma once

#include "runtime/record/trials/plan_gate.h"

namespace kweld::record {

/// Puts each batch before the gate, and lets `kweld explain` see it.
class BatchObserver final : public Observer {
public:
  explicit BatchObserver(std::shared_ptr<Context> context);

  /// Of the next batch. `cause` is what it was cut for.
  void expect(std::string_view cause, const PlanGate::Circumstances &circumstances);
  [[nodiscard]] const Outcome &outcome() const { return gate_.outcome(); }

  Result<Choice> before(const Dispatch &dispatch) override;
  void after(const Dispatch &dispatch, std::span<const StepReport> steps) override;

private:
  PlanGate gate_;
  const bool explains_;
  std::string_view cause_;
  std::chrono::steady_clock::time_point issued_;
};

} // namespace kweld::record
