#pragma once

#include "runtime/execute/observer.h"
#include "runtime/record/traces/history.h"
#include "runtime/record/trials/difference.h"
#include "runtime/record/trials/verification.h"

namespace kweld::record {

struct TrialResult {
  /// Says where the two forms first differ. Empty if they do not.
  std::string difference;
  Nanoseconds plain_time = 0;
  Nanoseconds fused_time = 0;
};

/// Runs a batch fused and as it was submitted, each on its own copies of the batch's memory and on
/// a queue of their own, and compares all that the program could still read.
class Trial {
public:
  /// Whether no launch acts outside its arguments, so that running it again would not show.
  static bool is_possible(const Plan &plan);
  /// Of the copies.
  static std::uint64_t bytes_needed(const BoundRequest &bound);

  /// Has the batch's queue make the copies, and waits for nothing.
  static Result<std::shared_ptr<Trial>> begin(std::shared_ptr<Context> context,
                                              const Dispatch &dispatch);
  Trial(std::shared_ptr<Context> context, const Dispatch &dispatch);

  /// The batch itself must wait for this.
  [[nodiscard]] const DriverEventPtr &copied() const { return copied_; }

  /// Waits for the device. If the batch has yet to be issued, `unissued` is its dispatch, which
  /// makes the times steadier and the blame exact. Only a failure of the fused form is
  /// `build_failed`.
  Result<TrialResult> run(Tolerance tolerance, const Dispatch *unissued);
  /// Waits for the device, and times each step of a batch that has yet to be issued.
  Result<std::vector<StepTimes>> time_steps(const Dispatch &unissued);

private:
  struct Copy {
    Batch batch;
    BoundRequest bound;
    std::vector<std::shared_ptr<Allocation>> memories;
  };
  struct Finding {
    std::size_t memory = 0;
    std::size_t launch = 0;
    ElementType type;
    Difference difference;
  };

  Result<> allocate(Copy &copy, const Dispatch &dispatch, bool shares_scratch);
  Result<> refill(Copy &copy, const Dispatch &dispatch);
  Result<> start();
  /// With no `kernels`, the plan runs unfused.
  Result<Nanoseconds> timed_run(Copy &copy, const Plan &plan, std::span<const ReadyStep> kernels);
  Result<Nanoseconds> timed_run(Copy &copy, bool fused);
  Result<> read(const Copy &copy, std::size_t memory, std::uint64_t offset, std::string &bytes);
  Result<std::optional<Finding>> compare(std::size_t memory, Tolerance tolerance);
  Result<std::size_t> find_writer(const Finding &finding, const Dispatch &unissued);
  [[nodiscard]] std::optional<Parameter> parameter_for(std::size_t number,
                                                       std::size_t memory) const;
  [[nodiscard]] std::string message_for(const Finding &finding) const;

  std::shared_ptr<Context> context_;
  std::shared_ptr<ReadyPlan> ready_;
  std::vector<std::int64_t> numbers_;
  std::vector<MemoryShape> shapes_;
  /// By memory: whether it is an internalized temporary, whose content need not be copied.
  std::vector<bool> is_scratch_;
  /// A trial that waits for its turn must not keep a program from being built again.
  std::vector<std::weak_ptr<const Kernel>> kernels_;
  Copy fused_;
  Copy plain_;
  DriverEventPtr copied_;
  std::shared_ptr<DriverQueue> queue_;
};

} // namespace kweld::record
