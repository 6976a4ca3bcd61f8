#pragma once

#include "runtime/execute/ready_plan.h"

namespace kweld {

/// How one step of a plan was issued.
struct StepReport {
  bool fused = false;
  /// Of its first and last command, if `Choice::wants_events`.
  DriverEventPtr first;
  DriverEventPtr last;
};

/// A batch, or the part of one that makes a request, about to be issued. Valid during the call.
struct Dispatch {
  const Batch &batch;
  const BoundRequest &bound;
  /// While a plan is compiled, or if there can be none, an unfused one with a null `ready`.
  const Plan &plan;
  const std::shared_ptr<ReadyPlan> &ready;
  /// Whether a plan may yet come.
  bool awaits_plan = false;
  /// The plan's formulas, evaluated for this batch.
  std::span<const std::int64_t> numbers;
  DriverQueue &queue;
  /// What the batch waits for, besides earlier commands of an in-order queue.
  std::span<const DriverEventPtr> after;
};

struct Choice {
  /// False runs this one batch as it was submitted.
  bool fuse = true;
  bool wants_events = false;
  /// If set, the batch waits for this in place of `Dispatch::after`.
  DriverEventPtr after;
};

/// Sees each batch that a dispatcher issues by its plan. It may use `Dispatch::queue`, but not the
/// dispatcher or what is above that.
class Observer {
public:
  virtual ~Observer() = default;

  /// An error fails the batch.
  virtual Result<Choice> before(const Dispatch &dispatch) = 0;
  /// There is one report for each of the plan's steps. Not called if issuing failed.
  virtual void after(const Dispatch &dispatch, std::span<const StepReport> steps) = 0;
};

} // namespace kweld
