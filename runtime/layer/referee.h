#pragma once

#include "runtime/engine/observer.h"
#include "runtime/layer/trial.h"

#include <map>

namespace kweld::layer {

/// Puts each plan on trial, once for each power of two of its batches' bytes, and keeps the verdict
/// in the disk store for later runs.
class Referee {
public:
  /// For a batch whose plan has fused steps.
  Choice before(const Dispatch &dispatch);
  void after(std::span<const StepReport> steps);

private:
  struct Case;
  struct Lap;

  std::shared_ptr<Case> case_for(const Dispatch &dispatch);

  std::map<std::weak_ptr<PlanHandle>, std::map<int, std::shared_ptr<Case>>, std::owner_less<>>
      cases_;
  /// Of the batch between `before` and `after`, if it is being timed.
  std::shared_ptr<Lap> lap_;
};

} // namespace kweld::layer
