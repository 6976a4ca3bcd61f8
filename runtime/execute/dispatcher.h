#pragma once

#include "runtime/execute/engine.h"
#include "runtime/execute/event.h"
#include "runtime/execute/executor.h"
#include "runtime/execute/replay.h"
#include "runtime/model/encoding.h"

namespace kweld {

/// Takes one queue's batches from request to plan to driver. It keeps its storage from one batch to
/// the next, so a hit allocates nothing; one thread at a time may use it.
class Dispatcher {
public:
  struct Submission {
    const Batch &batch;
    std::span<const DriverEventPtr> after;
    bool fuse = true;
    bool force = false;
    bool wants_event = false;
    /// If given, it receives one share for each launch.
    std::vector<Share> *shares = nullptr;
    /// Of the batch that this one is expected to repeat. Null stands for the one before it.
    Replay *replay = nullptr;
  };

  Dispatcher(Engine &engine, DriverQueue &queue)
      : engine_(engine), queue_(queue), executor_(engine.context(), queue) {}

  /// The batch must not be empty. Gives the event of its last command, if one was wanted.
  Result<DriverEventPtr> dispatch(const Submission &submission);

private:
  /// A batch that is, or is part of, the submission's.
  struct Part {
    const Batch &batch;
    std::size_t first = 0;
    bool fusable = true;
    bool is_last = true;
  };

  struct Found {
    std::shared_ptr<ReadyPlan> ready;
    bool awaited = false;
  };

  Result<> dispatch_segments(const Submission &submission);
  Result<> dispatch_part(const Submission &submission, const Part &part);
  Result<Found> find_plan(const Batch &batch, Replay &replay, bool force);
  Result<const Plan *> run_observed(Executor::Run run, const Found &found);
  const Plan &unfused(std::size_t launches);

  Engine &engine_;
  DriverQueue &queue_;
  Executor executor_;
  Replay latest_;
  Encoder encoder_;
  std::vector<std::int64_t> numbers_;
  Plan unfused_;
};

} // namespace kweld
