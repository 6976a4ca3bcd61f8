#pragma once

#include "runtime/layer/referee.h"

namespace kweld::layer {

enum class Outcome : std::uint8_t {
  undecided, ///< It ran unfused, but may have a plan next time.
  unfused,
  fused,
};

/// Learns what became of each batch, and lets `--verify` and `kweld explain` see it.
class BatchObserver final : public Observer {
public:
  explicit BatchObserver(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  /// Of the next batch: what it was cut for, and whether waiting for it could not hang.
  void expect(std::string_view cause, bool may_wait);
  [[nodiscard]] Outcome outcome() const { return outcome_; }

  Choice before(const Dispatch &dispatch) override;
  void after(const Dispatch &dispatch, std::span<const StepReport> steps) override;

private:
  /// A plan is not used before it has been checked.
  bool passes_verification(const Dispatch &dispatch);

  std::shared_ptr<Context> context_;
  std::string_view cause_;
  std::chrono::steady_clock::time_point issued_;
  bool may_wait_ = false;
  Outcome outcome_ = Outcome::undecided;
  Referee referee_;
  std::map<std::weak_ptr<PlanHandle>, bool, std::owner_less<>> verified_;
};

} // namespace kweld::layer
