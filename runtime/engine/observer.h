#pragma once

#include "runtime/engine/backend.h"
#include "runtime/model/plan.h"

namespace kweld {

/// A cached plan's identity: the same object for as long as the plan stays in memory.
class PlanHandle {
public:
  /// From now on its batches run unfused. Any thread may call this, at any time.
  void drop() { dropped_ = true; }
  [[nodiscard]] bool dropped() const { return dropped_; }

private:
  std::atomic<bool> dropped_{false};
};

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
  /// While a plan is compiled, or if there can be none, an unfused one with a null `handle`.
  const Plan &plan;
  std::shared_ptr<PlanHandle> handle;
  /// The plan's formulas, evaluated for this batch.
  std::span<const std::int64_t> numbers;
  DriverQueue &queue;
  /// What the batch waits for, besides earlier commands of an in-order queue.
  std::span<const DriverEventPtr> after;
  /// Runs the plan, fused or unfused, on a copy of the batch in which each memory is replaced by
  /// one of the same size, and waits for it. It counts nothing, and never falls back.
  std::function<Result<>(const Batch &copy, bool fused)> rehearse;
};

struct Choice {
  /// False runs this one batch unfused, for instance to time its parts.
  bool fuse = true;
  bool wants_events = false;
};

/// Sees each batch that `Queue::fuse` issues. It is called with that queue locked, so it may use
/// `Dispatch::queue` but not the `Queue` or its recorded events.
class Observer {
public:
  virtual ~Observer() = default;

  virtual Choice before(const Dispatch &dispatch) = 0;
  /// There is one report for each of the plan's steps. Not called if issuing failed.
  virtual void after(const Dispatch &dispatch, std::span<const StepReport> steps) = 0;
};

} // namespace kweld
