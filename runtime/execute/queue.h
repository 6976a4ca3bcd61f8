#pragma once

#include "runtime/execute/dispatcher.h"
#include "runtime/execute/recording.h"

namespace kweld {

/// What a command waits for, and where its event goes.
struct Dependences {
  /// Events of this engine's context. One that is recorded on another queue gets issued, and so
  /// does one of this queue, unless the new command is recorded behind it.
  std::span<const EventPtr> after;
  /// Null when no event is wanted.
  EventPtr *done = nullptr;
};

/// Records launches on top of a driver's queue, and issues them, fused or not. Every call may come
/// from any thread. The front end decides when to issue; only an event's user can force it.
///
/// A batch starts after everything that any of its launches waits for, and its launches run in
/// the order recorded, even on an out-of-order queue. So the front end must not record a launch
/// behind an event that the host completes, unless the batch is empty.
///
/// If issuing fails, the error reaches the caller, the batch's events and the next `finish`.
class Queue final : public EventSource, public std::enable_shared_from_this<Queue> {
public:
  /// Called when somebody needs a recorded event issued, on that thread, with no lock of the
  /// engine held. It may call `fuse` or `issue_unfused`; whatever it leaves is then fused.
  using IssueHandler = std::function<void()>;

  static std::shared_ptr<Queue> create(std::shared_ptr<Engine> engine,
                                       std::shared_ptr<DriverQueue> driver,
                                       IssueHandler on_request = nullptr);
  /// Use `create`.
  Queue(std::shared_ptr<Engine> engine, std::shared_ptr<DriverQueue> driver,
        IssueHandler on_request);
  /// Issues what is still recorded, unfused, and does not wait for it.
  ~Queue();

  [[nodiscard]] Engine &engine() const { return *engine_; }
  [[nodiscard]] const std::shared_ptr<DriverQueue> &driver() const { return driver_; }

  /// Adds a launch to the batch, which may grow to any length, and counts a kernel as submitted.
  /// The engine fills in `Argument::embedded`. `launch` is left with no arguments but with storage
  /// for them, so a caller that uses it again does not allocate.
  Result<> record(Launch &launch, const Dependences &dependences = {});

  /// The number of launches recorded.
  [[nodiscard]] std::size_t recorded() const;
  /// Whether a recorded launch names the memory.
  [[nodiscard]] bool uses(const Memory &memory) const;
  /// Promises that nothing will read the memory once this batch has run: no later command, and no
  /// batch of another queue. Does nothing unless the batch uses it.
  void mark_dead(const Memory &memory);
  /// For issuing part of a fusion: what is promoted must then still be stored.
  void forget_promotions();
  /// Gives the recorded launches `replacement` for a live `buffer`, which no address can reach.
  void replace(const Memory &buffer, const std::shared_ptr<Memory> &replacement);

  /// Issues the batch by its plan. `done` receives an event for all of it, even if it is empty.
  /// Neither this nor `issue_unfused` flushes the driver's queue.
  /// With `force` it waits for the compiler, and fuses even where that is not thought to pay.
  Result<> fuse(const FusionOptions &options = {}, EventPtr *done = nullptr, bool force = false);
  Result<> issue_unfused();

  /// These go to the driver at once, and overtake what is recorded. `submit` counts a kernel as
  /// submitted and as launched.
  Result<> submit(const Launch &launch, const Dependences &dependences = {});
  Result<> read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                const Dependences &dependences = {});
  Result<> write(Allocation &target, std::uint64_t offset, const void *host, std::uint64_t size,
                 const Dependences &dependences = {});
  /// Completes after `dependences.after` or, if that is empty, after all that has been issued.
  Result<> marker(const Dependences &dependences);
  /// Waits for all that has been issued.
  Result<> finish();

private:
  struct Issue;

  void request_issue(const Event &event) override;
  Result<> issue(const Issue &how);
  Result<> dispatch(const Issue &how);
  Result<> issue_foreign(std::span<const EventPtr> events);
  Result<> add_driver_events(std::span<const EventPtr> events,
                             std::vector<DriverEventPtr> &after) const;
  template <class Command> Result<> issue_now(const Dependences &dependences, Command command);

  const std::shared_ptr<Engine> engine_;
  const std::shared_ptr<DriverQueue> driver_;
  const IssueHandler on_request_;
  const bool profiling_;

  mutable std::mutex mutex_;
  Dispatcher dispatcher_;
  std::unique_ptr<Recording> recording_ = std::make_unique<Recording>();
  std::unique_ptr<Recording> spare_;
  std::optional<Error> unreported_;
};

} // namespace kweld
