#pragma once

#include "runtime/execute/observer.h"
#include "runtime/execute/workspace.h"

namespace kweld {

/// Issues one launch as it is.
Result<> issue_launch(DriverQueue &queue, const Launch &launch, const Ordering &ordering);

void count_fused_launch(const FusedKernel &fused, std::span<const std::int64_t> numbers);

/// The range that a fused kernel is launched over. Absent if a size is negative.
std::optional<NdRange> range_of(const FusedKernel &fused, std::span<const std::int64_t> numbers,
                                const Device &device, const KernelLimits &limits);

/// Issues steps, fused or not, one after another on a queue of either order.
class Executor {
public:
  struct Run {
    const Batch &batch;
    const Plan &plan;
    /// The plan's kernels; empty to run every step unfused, and then the next two are not read.
    std::span<const ReadyStep> kernels;
    const BoundRequest &bound;
    std::span<const std::int64_t> numbers;
    bool wants_step_events = false;
    bool wants_last_event = false;
    /// Fuses even where that is not worthwhile.
    bool force = false;
    /// Counts nothing, and gives a failure back instead of falling back.
    bool is_trial = false;
  };

  Executor(Context &context, DriverQueue &queue);

  /// The next command waits for these, which must stay valid until it is issued.
  void start(std::span<const DriverEventPtr> after);
  /// The next command waits for this instead.
  void follow(DriverEventPtr event);
  /// What the next command will wait for, besides an in-order queue's earlier commands.
  [[nodiscard]] std::span<const DriverEventPtr> after() const { return after_; }

  Result<> run(const Run &run);
  /// Of the latest run.
  [[nodiscard]] std::span<const StepReport> reports() const { return reports_; }
  /// The latest command's event, if one was made. Ends what `start` began.
  DriverEventPtr take_last_event();

private:
  template <class Command> Result<> issue(bool wants_event, StepReport &report, Command command);
  Result<> run_step(const Run &run, std::size_t index, bool wants_event);
  Result<> run_fused(const Run &run, std::size_t index, bool wants_event);
  std::optional<Reason> lay_out(const Run &run, const FusedKernel &fused,
                                const KernelLimits &limits, NdRange &range);
  Result<bool> bind_workspace(const Run &run, std::size_t index);

  const Device &device_;
  DriverQueue &queue_;
  bool in_order_;
  std::span<const DriverEventPtr> after_;
  DriverEventPtr last_;
  std::vector<StepReport> reports_;
  std::vector<DriverArgument> arguments_;
  Workspace workspace_;
};

} // namespace kweld
