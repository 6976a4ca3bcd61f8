#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/internals.h"
#include "runtime/frontends/api/stream.h"

namespace kweld {
namespace {

Timestamps timestamps_of(const detail::event_state *state) {
  if (state == nullptr ||
      !state->stream->properties().has_property<property::queue::enable_profiling>())
    throw exception(errc::invalid, "the event's queue lacks property::queue::enable_profiling");
  return detail::checked(state->event->timestamps());
}

} // namespace

void event::wait() const {
  if (state_)
    detail::checked(state_->event->wait());
}

void event::wait(const std::vector<event> &events) {
  for (const event &each : events)
    each.wait();
}

info::event_command_status event::query(info::event::command_execution_status) const {
  using status = info::event_command_status;
  if (!state_)
    return status::complete;
  if (state_->event->is_recorded())
    return status::submitted;
  detail::checked(state_->event->issue());
  const EventStatus now = detail::checked(state_->event->status());
  if (now == EventStatus::complete)
    return status::complete;
  return now == EventStatus::running ? status::running : status::submitted;
}

std::uint64_t event::query(info::event_profiling::command_submit) const {
  return timestamps_of(state_.get()).queued;
}

std::uint64_t event::query(info::event_profiling::command_start) const {
  return timestamps_of(state_.get()).started;
}

std::uint64_t event::query(info::event_profiling::command_end) const {
  return timestamps_of(state_.get()).ended;
}

} // namespace kweld
