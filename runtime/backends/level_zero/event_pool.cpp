#include "runtime/backends/level_zero/event_pool.h"

namespace kweld::level_zero {
namespace {

constexpr std::uint32_t events_per_block = 256;

} // namespace

Result<> EventPool::add_block() {
  const ze_event_pool_counter_based_exp_desc_t counters{
      .stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
      .flags = ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
  ze_event_pool_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                   .pNext = flavor_.counter_based ? &counters : nullptr,
                                   .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                   .count = events_per_block};
  if (flavor_.timestamps)
    description.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  ze_event_pool_handle_t block = nullptr;
  KWELD_TRY(check(ze().zeEventPoolCreate(context_, &description, 1, &device_, &block),
                  "create an event pool"));
  blocks_.emplace_back(block);
  return {};
}

Result<ze_event_handle_t> EventPool::take() {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) {
    ze_event_handle_t event = idle_.back();
    idle_.pop_back();
    return event;
  }
  if (events_.size() == blocks_.size() * events_per_block)
    KWELD_TRY(add_block());
  const ze_event_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
      .index = static_cast<std::uint32_t>(events_.size() % events_per_block),
      .signal = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  KWELD_TRY(
      check(ze().zeEventCreate(blocks_.back().get(), &description, &event), "create an event"));
  events_.emplace_back(event);
  return event;
}

void EventPool::give_back(ze_event_handle_t event) {
  if (driver_is_gone())
    return;
  if (!flavor_.counter_based && ze().zeEventHostReset(event) != ZE_RESULT_SUCCESS)
    return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back(event);
}

} // namespace kweld::level_zero
