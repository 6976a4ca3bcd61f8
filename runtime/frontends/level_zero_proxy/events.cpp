#include "runtime/frontends/level_zero_proxy/events.h"

#include "support/warnings.h"

namespace kweld::proxy {
namespace {

/// The host may signal only an event that it can see and that has no counter.
ze_result_t signal_now(EventState &event) {
  if (event.is_host_visible && !event.is_counter_based)
    return next.zeEventHostSignal(event.handle);
  auto *list = event.context->spare_list();
  const ze_result_t result = list ? next.zeCommandListAppendSignalEvent(list, event.handle)
                                  : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  return result != ZE_RESULT_SUCCESS ? result : next.zeCommandListHostSynchronize(list, UINT64_MAX);
}

} // namespace

EventState &event_of(ContextState &context, ze_event_handle_t handle) {
  if (EventState *known = objects->events.peek(handle))
    return *known;
  const auto event = std::make_shared<EventState>();
  event->context = std::static_pointer_cast<ContextState>(context.shared_from_this());
  event->handle = handle;
  objects->events.add(handle, event);
  return *event;
}

void publish(EventState &event, std::string_view cause) {
  if (!event.stand_in.is_set())
    return;
  // A failure is reported on the list. Whoever waits for the event must still go on.
  std::ignore = event.stand_in.batch(cause).and_then([](auto &batch) { return batch->wait(); });
  event.stand_in.clear();
  if (const Result<> signalled = level_zero::check(signal_now(event), "signal an event");
      !signalled)
    warn_once("proxy-signal", signalled.error().message);
}

void note_signal(EventState &event) {
  if (event.is_counter_based)
    event.stand_in.clear();
  else
    publish(event, "an event that is signalled twice");
  event.is_expected = true;
  event.lane.reset();
  event.context->open_waits.erase(&event);
}

void note_reset(EventState &event) {
  event.stand_in.clear();
  event.is_expected = false;
  event.lane.reset();
}

/// What is held now must not end up behind that wait, since the program may wait for it first.
void note_wait(EventState &event) {
  if (event.is_expected || event.is_counter_based)
    return;
  event.context->flush_all("a wait for the host");
  event.context->open_waits.insert(&event);
}

} // namespace kweld::proxy
