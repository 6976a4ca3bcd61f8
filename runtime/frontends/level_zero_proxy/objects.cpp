#include "runtime/frontends/level_zero_proxy/objects.h"

#include "runtime/backends/level_zero/context.h"
#include "runtime/backends/level_zero/interop.h"
#include "support/warnings.h"

namespace kweld::proxy {
namespace {

/// Through the loader, the back end's calls would come back to us.
void lend_driver_to_back_end() {
  level_zero::Functions functions;
#define KWELD_ZE(name, need) functions.name = next.name;
#include "runtime/backends/level_zero/functions.def"
#undef KWELD_ZE
  level_zero::use_driver(functions);
}

} // namespace

bool ContextState::serves(ze_device_handle_t wanted) {
  if (device)
    return engine && device == wanted;
  device = wanted;
  static std::once_flag lent;
  std::call_once(lent, lend_driver_to_back_end);
  auto adopted = level_zero::adopt_context(driver, device, handle.get(), handle);
  if (!adopted) {
    warn_once("proxy-context", "launches run unfused: " + adopted.error().message);
    return false;
  }
  capabilities = static_cast<level_zero::ZeContext &>(**adopted).capabilities();
  is_discrete = capabilities.is_discrete;
  start(*std::move(adopted), capabilities.memory_bytes);
  return true;
}

ze_command_list_handle_t ContextState::spare_list() {
  const ze_command_queue_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = capabilities.compute.ordinal,
      .flags = capabilities.in_order_lists ? unsigned{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list = nullptr;
  if (!spare_list_ && next.zeCommandListCreateImmediate(handle.get(), device, &description,
                                                        &list) == ZE_RESULT_SUCCESS)
    spare_list_.reset(list);
  return spare_list_.get();
}

Result<std::shared_ptr<DriverQueue>> ContextState::spare_queue() {
  if (!spare_queue_) {
    KWELD_ASSIGN(spare_queue_, level_zero::adopt_queue(engine->context(), spare_list(),
                                                       capabilities.in_order_lists));
  }
  return spare_queue_;
}

void ContextState::adopt(Storage &storage) {
  storage.allocation = level_zero::adopt_memory(storage.address, storage.size, storage.kind);
  engine->addresses().add(storage.allocation);
}

Lane::Lane(ListState &list) : home(list), recorder(*list.context) { recorder.start(list.queue()); }

void Completion::hold(Lane &lane, record::Position position) {
  clear();
  holder_ = &lane;
  home_ = &lane.home;
  position_ = position;
}

void Completion::resolve(const Result<DriverEventPtr> &batch, EventPtr /*timing*/) {
  holder_ = nullptr;
  batch_ = batch;
}

void Completion::clear() {
  if (holder_)
    std::exchange(holder_, nullptr)->recorder.forget_event(position_, this);
  batch_ = nullptr;
}

const Result<DriverEventPtr> &Completion::batch(std::string_view cause) {
  while (holder_ && holder_->recorder.drain_one_batch(cause)) {
  }
  return batch_;
}

Result<DriverEventPtr> Completion::take() {
  std::ignore = batch("a command on another list");
  return std::exchange(batch_, nullptr);
}

const std::shared_ptr<DriverQueue> &ListState::queue() {
  if (!adopted && context->serves(device))
    adopted =
        level_zero::adopt_queue(context->engine->context(), handle, in_order).value_or(nullptr);
  return adopted;
}

} // namespace kweld::proxy
