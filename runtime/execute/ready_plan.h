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

/// A plan and, once it has been built, its kernels. Only the flags change after that.
struct ReadyPlan {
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
};

} // namespace kweld
