#pragma once

#include "runtime/execute/dispatcher.h"
#include "runtime/record/command.h"
#include "runtime/record/session.h"

namespace kweld::record {

/// Commands that a program records once and submits many times, as in a command buffer. Their
/// arguments never change, so once a plan is found, nothing more is looked up or checked. Call it
/// under the session's lock.
class ClosedBatch {
public:
  enum class State : std::uint8_t {
    awaited, ///< Its plan is still to be loaded or compiled.
    untried, ///< It must be dispatched, so that its plan has a trial.
    plain,
    fused,
  };

  explicit ClosedBatch(Session &session);

  /// Takes a copy. The memories must be whole buffers.
  void add(const Command &command);
  [[nodiscard]] bool is_full() const { return batch_.launches.size() == max_request_launches; }
  [[nodiscard]] std::uint64_t kernels() const { return kernels_; }

  /// Looks for the plan until the state is final. Nothing is issued on the queue. In strict mode, a
  /// failure of the compiler is an error.
  Result<State> settle(DriverQueue &queue);
  /// Before a run, after that many. Asking again for a plan has it compiled, which commands that
  /// run once would not repay.
  static bool is_worth_settling(State state, std::uint64_t runs) {
    return state == State::untried || (state == State::awaited && runs > 0);
  }
  /// Issues it as any batch would be. `waits` says whether a trial may be waited for.
  Result<DriverEventPtr> dispatch(DriverQueue &queue, std::span<const DriverEventPtr> after,
                                  bool waits);
  /// Issues it by its final state, with no workspace, and counts nothing.
  Result<> issue(Executor &executor, bool wants_event);
  /// Counts one run of what `issue` issued.
  void count_run() const;

private:
  Result<State> find_plan(DriverQueue &queue);
  [[nodiscard]] bool has_its_memories() const;
  [[nodiscard]] PlanGate::BatchInfo info(bool waits);

  Session &session_;
  Batch batch_;
  std::uint64_t kernels_ = 0;
  Trace trace_;
  Clock::time_point began_ = Clock::now();
  State state_ = State::awaited;
  std::shared_ptr<ReadyPlan> ready_;
  std::vector<std::int64_t> numbers_;
  /// Of one run.
  std::uint64_t launches_ = 0;
  std::vector<const FusedKernel *> fused_;
};

/// Of batches that run together: the least advanced state, or else whether any is fused.
Result<ClosedBatch::State> settle_all(std::span<ClosedBatch *const> batches, DriverQueue &queue);

} // namespace kweld::record
