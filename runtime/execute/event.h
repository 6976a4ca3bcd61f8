#pragma once

#include "runtime/execute/backend.h"

#include <mutex>

namespace kweld {

class Event;
class Queue;

/// A command ran as part `index` of `parts` of the driver's commands from `first` to `last`.
struct Share {
  DriverEventPtr first;
  DriverEventPtr last;
  std::uint32_t index = 0;
  std::uint32_t parts = 1;
};

/// Holds commands back, until one of their events is needed.
class EventSource {
public:
  /// Has the command issued, if it is still held.
  virtual void request_issue(const Event &event) = 0;

protected:
  ~EventSource() = default;
};

/// Stands for a command from the moment it is recorded, before a driver has seen it. On a queue
/// that does not profile, all launches of a batch share one event. If nobody holds it or has given
/// it a callback when the batch is issued, the driver is asked for no event at all.
/// Each call gives an error if the command failed or could not be issued.
class Event {
public:
  /// For a command that the driver already has. `queue` is its queue, if that is known.
  explicit Event(Share share, std::shared_ptr<DriverQueue> queue = nullptr)
      : issued_(Issued{std::move(share), std::move(queue)}) {}
  /// For a command that `recorder` holds back.
  explicit Event(std::weak_ptr<EventSource> recorder) : recorder_(std::move(recorder)) {}

  /// Whether the command is still held back.
  [[nodiscard]] bool is_recorded() const;

  /// These two issue nothing: a recorded command is `queued`. Whoever polls calls `issue` first.
  Result<EventStatus> status();
  void on_complete(CompletionCallback callback);

  /// Has the queue issue the command, if it is held back, and flushes the driver's queue. Gives an
  /// event of the driver that completes no earlier than the command.
  Result<DriverEventPtr> issue();
  Result<> wait();
  /// Waits. Launches that ran as one kernel divide its time evenly, in their order.
  Result<Timestamps> timestamps();

private:
  friend Queue;

  struct Issued : Share {
    std::shared_ptr<DriverQueue> queue;
  };

  [[nodiscard]] bool is_recorded_by(const std::weak_ptr<EventSource> &candidate) const;
  [[nodiscard]] bool has_callbacks() const;
  [[nodiscard]] std::optional<Result<Issued>> state() const;
  /// What a command of `consumer` must wait for: null where that queue's order sees to it.
  Result<DriverEventPtr> dependence_for(const DriverQueue &consumer);
  Result<DriverEventPtr> driver_event();
  void resolve(Result<Issued> issued);
  /// Apart from `resolve`, since a callback may run at once and must find no lock held.
  void pass_on_callbacks();

  mutable std::mutex mutex_;
  std::weak_ptr<EventSource> recorder_;
  std::optional<Result<Issued>> issued_;
  std::vector<CompletionCallback> callbacks_;
};

using EventPtr = std::shared_ptr<Event>;

} // namespace kweld
