#pragma once

#include "runtime/execute/code_cache.h"

namespace kweld {

/// The driver's objects for one fused step.
struct ReadyStep {
  std::shared_ptr<LoadedCode> code;
  /// Null if the driver did not build it; `failure` then says why.
  std::shared_ptr<DriverKernel> kernel;
  Error failure{};
};

/// A plan and, once it has been built, its kernels. Neither changes after that.
struct ReadyPlan {
  /// The value of each of the plan's formulas. Only under the lock of the plan's sequence.
  const std::vector<std::int64_t> &numbers_for(const Values &values) {
    return evaluator.evaluate(plan.formulas, values);
  }

  Plan plan;
  /// One for each of the plan's steps.
  std::vector<ReadyStep> steps;
  std::atomic<bool> built{false};
  /// Whether its refusals have been printed.
  std::atomic<bool> explained{false};
  /// Set by any thread. No specialization of it is then made, or used if it is one itself.
  std::atomic<bool> dropped{false};
  /// For the engine's observer to keep what it knows of the plan.
  std::shared_ptr<void> observer_data;
  IncrementalEvaluator evaluator;
  /// Whether it has suited a batch of this process. Under the same lock.
  bool has_fitted = false;
};

} // namespace kweld
