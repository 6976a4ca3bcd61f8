#pragma once

#include "runtime/frontends/level_zero_proxy/objects.h"

// What commands do to the program's events. All of it needs the lock of the event's context.

namespace kweld::proxy {

/// An event that came from no pool of the program's gets a state now, as one that is not plain.
EventState &event_of(ContextState &context, ze_event_handle_t handle);

/// Whether a command that signals it may be held.
inline bool can_stand_in(const EventState &event) {
  return event.is_plain && event.recorded_uses == 0 &&
         (event.is_counter_based || !event.is_expected);
}

/// If it has a stand-in, waits for that, and then has the driver's own event signalled.
void publish(EventState &event, std::string_view cause);

/// The driver has been given a command that does so, or the host has done so itself.
void note_signal(EventState &event);
void note_reset(EventState &event);
void note_wait(EventState &event);

} // namespace kweld::proxy
