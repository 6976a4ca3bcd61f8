#include "runtime/execute/event.h"

#include <algorithm>
#include <thread>

namespace kweld {

bool Event::is_recorded() const {
  const std::lock_guard lock(mutex_);
  return !issued_;
}

bool Event::is_recorded_by(const std::weak_ptr<EventSource> &candidate) const {
  return !recorder_.owner_before(candidate) && !candidate.owner_before(recorder_) && is_recorded();
}

bool Event::has_callbacks() const {
  const std::lock_guard lock(mutex_);
  return !callbacks_.empty();
}

std::optional<Result<Event::Issued>> Event::state() const {
  const std::lock_guard lock(mutex_);
  return issued_;
}

void Event::resolve(Result<Issued> issued) {
  const std::lock_guard lock(mutex_);
  issued_ = std::move(issued);
}

/// For an event that has been resolved.
Result<DriverEventPtr> Event::driver_event() {
  const std::lock_guard lock(mutex_);
  KWELD_TRY(*issued_);
  Issued &issued = **issued_;
  // Nobody held this event when it was issued, so the driver made none.
  if (!issued.last)
    KWELD_TRY(issued.queue->marker({.done = &issued.last}));
  return issued.last;
}

Result<DriverEventPtr> Event::dependence_for(const DriverQueue &consumer) {
  const auto issued = state();
  if (*issued && (*issued)->queue.get() == &consumer && consumer.properties().in_order)
    return nullptr;
  return driver_event();
}

Result<EventStatus> Event::status() {
  if (is_recorded())
    return EventStatus::queued;
  KWELD_ASSIGN(const DriverEventPtr event, driver_event());
  return event->status();
}

void Event::on_complete(CompletionCallback callback) {
  {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
    if (!issued_)
      return;
  }
  pass_on_callbacks();
}

void Event::pass_on_callbacks() {
  std::vector<CompletionCallback> callbacks;
  {
    const std::lock_guard lock(mutex_);
    callbacks.swap(callbacks_);
  }
  if (callbacks.empty())
    return;
  const auto call_all = [callbacks = std::move(callbacks)](const Result<> &outcome) {
    for (const CompletionCallback &callback : callbacks)
      callback(outcome);
  };
  const Result<> passed =
      driver_event().and_then([&](const auto &event) { return event->on_complete(call_all); });
  if (!passed)
    call_all(passed);
}

Result<DriverEventPtr> Event::issue() {
  while (is_recorded()) {
    // A queue that is gone is still in its destructor, which issues what it holds.
    if (const auto queue = recorder_.lock())
      queue->request_issue(*this);
    else
      std::this_thread::yield();
  }
  KWELD_ASSIGN(DriverEventPtr event, driver_event());
  if (const auto queue = state()->value().queue)
    KWELD_TRY(queue->flush());
  return event;
}

Result<> Event::wait() {
  KWELD_ASSIGN(const DriverEventPtr event, issue());
  return event->wait();
}

Result<Timestamps> Event::timestamps() {
  KWELD_TRY(wait());
  const Issued issued = state()->value();
  KWELD_ASSIGN(const Timestamps last, issued.last->timestamps());
  KWELD_ASSIGN(Timestamps times, issued.first ? issued.first->timestamps() : last);
  const std::uint64_t start = times.started;
  const std::uint64_t duration = std::max(last.ended, start) - start;
  times.started = start + duration * issued.index / issued.parts;
  times.ended = start + duration * (issued.index + 1) / issued.parts;
  return times;
}

} // namespace kweld
