#include "runtime/backends/level_zero/interop.h"
#include "runtime/frontends/level_zero_proxy/events.h"

namespace kweld::proxy {
namespace {

ze_result_t create_pool(ze_context_handle_t owner, const ze_event_pool_desc_t *description,
                        std::uint32_t count, ze_device_handle_t *devices,
                        ze_event_pool_handle_t *out) {
  const ze_result_t result = next.zeEventPoolCreate(owner, description, count, devices, out);
  auto context = objects->contexts.find(owner);
  if (result != ZE_RESULT_SUCCESS || !context)
    return result;
  const auto *counters = find_extension<ze_base_desc_t>(
      description->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
  const bool is_host_visible = (description->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
  const bool is_plain = (description->flags & ~ZE_EVENT_POOL_FLAG_HOST_VISIBLE) == 0 &&
                        description->pNext == counters && (!counters || !counters->pNext) &&
                        ((is_host_visible && !counters) || next.zeCommandListHostSynchronize);
  objects->pools.add(*out, std::make_shared<PoolState>(std::move(context), counters != nullptr,
                                                       is_host_visible, is_plain));
  return result;
}

ze_result_t create_event(ze_event_pool_handle_t owner, const ze_event_desc_t *description,
                         ze_event_handle_t *out) {
  const ze_result_t result = next.zeEventCreate(owner, description, out);
  const PoolState *pool = objects->pools.peek(owner);
  if (result != ZE_RESULT_SUCCESS || !pool)
    return result;
  const auto event = std::make_shared<EventState>();
  static_cast<PoolState &>(*event) = *pool;
  event->is_plain = event->is_plain && !description->pNext;
  event->handle = *out;
  objects->events.add(*out, event);
  return result;
}

ze_result_t destroy_event(ze_event_handle_t handle) {
  const auto event = objects->events.find(handle);
  if (event) {
    const Lock lock(*event->context);
    note_reset(*event);
    event->context->open_waits.erase(event.get());
    objects->events.release(handle);
  }
  return next.zeEventDestroy(handle);
}

template <auto note> ze_result_t change_event(auto change, ze_event_handle_t handle) {
  // First, since the lock may be held by a thread that waits for this very signal.
  const ze_result_t result = change(handle);
  if (EventState *event = objects->events.peek(handle); event && result == ZE_RESULT_SUCCESS) {
    const Lock lock(*event->context);
    note(*event);
  }
  return result;
}

/// Whether the program asks for the second time with no launch in between, and so is waiting.
bool is_polled(EventState &event, const Lane &lane) {
  const std::uint64_t now = lane.recorder.launches_seen() + 1;
  return std::exchange(event.asked_at, now) == now;
}

/// The event that the driver is to be asked about; null while the command stays held. A wait for a
/// lane's newest launch ends a batch, also while launches are only watched.
Result<DriverEventPtr> prepare_to_wait(EventState &event, bool blocks, std::string_view call) {
  const auto lane = event.lane.lock();
  if (lane && !blocks && !is_polled(event, *lane) && event.stand_in.holder())
    return nullptr;
  if (lane && blocks && event.launch == lane->recorder.launches_seen() && !lane->home.in_call)
    lane->recorder.flush(call);
  return event.stand_in.batch(call);
}

ze_result_t await_event(auto callee, ze_event_handle_t handle, auto... timeout) {
  EventState *event = objects->events.peek(handle);
  if (!event)
    return callee(handle, timeout...);
  Result<DriverEventPtr> batch;
  {
    const Lock lock(*event->context);
    batch = prepare_to_wait(*event, ((timeout != 0) || ...), callee.name);
    if (event->stand_in.holder())
      return ZE_RESULT_NOT_READY;
  }
  if (!batch)
    return result_of(batch.error());
  const ze_result_t result =
      callee(*batch ? level_zero::native_event(**batch) : handle, timeout...);
  // Another process may have signalled it.
  if (result == ZE_RESULT_SUCCESS && !event->is_plain) {
    const Lock lock(*event->context);
    event->context->open_waits.erase(event);
  }
  return result;
}

} // namespace

void add_event_calls(Functions &ours) {
  ours.zeEventPoolCreate = create_pool;
  ours.zeEventPoolDestroy = [](ze_event_pool_handle_t handle) {
    const auto keeps_context = objects->pools.release(handle);
    return next.zeEventPoolDestroy(handle);
  };
  ours.zeEventCreate = create_event;
  ours.zeEventDestroy = destroy_event;
  KWELD_SERVE(ours, zeEventHostSignal, change_event<note_signal>);
  KWELD_SERVE(ours, zeEventHostReset, change_event<note_reset>);
  KWELD_SERVE(ours, zeEventHostSynchronize, await_event);
  KWELD_SERVE(ours, zeEventQueryStatus, await_event);
}

} // namespace kweld::proxy
