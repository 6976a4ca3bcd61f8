#include "runtime/frontends/c_api/queue.h"

#ifdef KWELD_WITH_LEVEL_ZERO
#include "runtime/backends/level_zero/interop.h"
#endif

namespace kweld::c_api {
namespace {

#ifdef KWELD_WITH_LEVEL_ZERO

class LevelZeroHost final : public Host {
public:
  using Host::Host;

private:
  Result<std::shared_ptr<Allocation>> adopt_memory(std::uint32_t kind, void *start,
                                                   std::size_t size) override {
    if (kind != KWELD_MEMORY_USM)
      return fail(ErrorKind::unsupported, "Level Zero has no memory but KWELD_MEMORY_USM");
    return level_zero::adopt_memory(start, size);
  }
};

Result<std::shared_ptr<Host>> wrap_context(ze_driver_handle_t driver, ze_device_handle_t device,
                                           ze_context_handle_t native) {
  KWELD_ASSIGN(auto context, level_zero::adopt_context(driver, device, native));
  return std::make_shared<LevelZeroHost>(std::move(context));
}

Result<std::shared_ptr<Queue>> wrap_queue(Host &host, ze_command_list_handle_t native,
                                          bool is_in_order) {
  if (dynamic_cast<LevelZeroHost *>(&host) == nullptr)
    return invalid("a command list needs a context from kweld_context_from_level_zero");
  KWELD_ASSIGN(auto driver, level_zero::adopt_queue(host.engine->context(), native, is_in_order));
  return Queue::create(host.engine, std::move(driver));
}

#else

Result<std::shared_ptr<Host>> wrap_context(_ze_driver_handle_t *, _ze_device_handle_t *,
                                           _ze_context_handle_t *) {
  return fail(ErrorKind::unsupported, "this build of kweld has no Level Zero back end");
}

Result<std::shared_ptr<Queue>> wrap_queue(Host &, _ze_command_list_handle_t *, bool) {
  return fail(ErrorKind::unsupported, "this build of kweld has no Level Zero back end");
}

#endif

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_status kweld_context_from_level_zero(_ze_driver_handle_t *driver, _ze_device_handle_t *device,
                                           _ze_context_handle_t *native, kweld_context **context) {
  return create(context, {driver, device, native},
                [&] { return wrap_context(driver, device, native); });
}

kweld_status kweld_queue_from_level_zero(kweld_context *context, _ze_command_list_handle_t *native,
                                         int is_in_order, kweld_queue **queue) {
  return create(queue, {context, native},
                [&] { return wrap_queue(*context->host, native, is_in_order != 0); });
}
