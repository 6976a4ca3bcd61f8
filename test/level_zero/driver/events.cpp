#include "test/level_zero/driver/driver.h"

namespace kweld::test::level_zero {
namespace {

ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *description,
                        std::uint32_t, ze_device_handle_t *, ze_event_pool_handle_t *out) {
  if (state().lost)
    return ZE_RESULT_ERROR_DEVICE_LOST;
  auto *pool = *out = new _ze_event_pool_handle_t;
  pool->context = context;
  pool->flags = description->flags;
  pool->taken.resize(description->count);
  pool->counter_based =
      find_in_chain<ze_event_pool_counter_based_exp_desc_t>(
          description->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC) != nullptr;
  require(!pool->counter_based || context->profile->has(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME),
          "the driver has no counter-based events");
  ++context->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_pool(ze_event_pool_handle_t pool) {
  --pool->context->users;
  delete pool;
  return ZE_RESULT_SUCCESS;
}

ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *description,
                         ze_event_handle_t *out) {
  const Exclusive exclusive(*pool);
  const std::scoped_lock lock(state().mutex);
  require(description->index < pool->taken.size() && !pool->taken[description->index],
          "an event's place in its pool is taken or does not exist");
  pool->taken[description->index] = true;
  state().records.counter_based_events += pool->counter_based;
  auto *event = *out = new _ze_event_handle_t;
  event->pool = pool;
  event->description = *description;
  ++pool->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_event(ze_event_handle_t event) {
  const std::scoped_lock lock(state().mutex);
  event->pool->taken[event->description.index] = false;
  --event->pool->users;
  delete event;
  return ZE_RESULT_SUCCESS;
}

ze_result_t synchronize_event(ze_event_handle_t event, std::uint64_t timeout) {
  const std::scoped_lock lock(state().mutex);
  require((event->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0 &&
              (event->description.signal & ZE_EVENT_SCOPE_FLAG_HOST) != 0,
          "the host looked at an event that is not visible to it");
  return synchronize(event->signaller, timeout);
}

ze_result_t signal_event(ze_event_handle_t event) {
  const std::scoped_lock lock(state().mutex);
  require(!event->pool->counter_based, "the host signalled a counter-based event");
  event->signaller = std::make_shared<Command>(Command{.done = true});
  state().signalled.notify_all();
  return ZE_RESULT_SUCCESS;
}

ze_result_t query_event(ze_event_handle_t event) { return synchronize_event(event, 0); }

ze_result_t reset_event(ze_event_handle_t event) {
  const std::scoped_lock lock(state().mutex);
  require(!event->pool->counter_based, "a counter-based event was reset");
  require(event->users == 0, "an event was reset while pending work signals or awaits it");
  event->signaller = nullptr;
  return state().lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t query_timestamps(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
  const std::scoped_lock lock(state().mutex);
  require((event->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0,
          "the event's pool keeps no timestamps");
  if (!event->signaller || !event->signaller->done)
    return ZE_RESULT_NOT_READY;
  out->global = out->context = event->timestamps;
  return ZE_RESULT_SUCCESS;
}

} // namespace

DRIVER_TABLE(EventPool, ze_event_pool_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeEventPoolCreate, create_pool);
  table->pfnDestroy = DRIVER_ENTRY(zeEventPoolDestroy, destroy_pool);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Event, ze_event_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeEventCreate, create_event);
  table->pfnDestroy = DRIVER_ENTRY(zeEventDestroy, destroy_event);
  table->pfnHostSynchronize = DRIVER_ENTRY(zeEventHostSynchronize, synchronize_event);
  table->pfnHostSignal = DRIVER_ENTRY(zeEventHostSignal, signal_event);
  table->pfnQueryStatus = DRIVER_ENTRY(zeEventQueryStatus, query_event);
  table->pfnHostReset = DRIVER_ENTRY(zeEventHostReset, reset_event);
  table->pfnQueryKernelTimestamp = DRIVER_ENTRY(zeEventQueryKernelTimestamp, query_timestamps);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
