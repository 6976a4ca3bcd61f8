// Contexts, and the memory in them.
#include "runtime/frontends/level_zero_proxy/objects.h"
#include "runtime/record/process.h"

namespace kweld::proxy {
namespace {

ze_result_t create_context(auto create, ze_driver_handle_t driver, auto... rest) {
  const ze_result_t result = create(driver, rest...);
  if (result != ZE_RESULT_SUCCESS)
    return result;
  auto context = std::make_shared<ContextState>();
  context->driver = driver;
  context->handle =
      own(*std::get<ze_context_handle_t *>(std::tuple(rest...)), next.zeContextDestroy);
  record::add_session(context);
  objects->contexts.add(context->handle.get(), context);
  return result;
}

/// Memory that is imported may be another allocation's too.
template <class Argument> bool may_import(Argument argument) {
  if constexpr (requires { argument->pNext; })
    for (const auto *link = static_cast<const ze_base_desc_t *>(argument->pNext); link;
         link = static_cast<const ze_base_desc_t *>(link->pNext))
      if (link->stype != ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC &&
          link->stype != ZE_STRUCTURE_TYPE_MEMORY_COMPRESSION_HINTS_EXT_DESC)
        return true;
  return false;
}

template <MemoryKind kind>
ze_result_t allocate(auto callee, ze_context_handle_t handle, auto... rest) {
  const ze_result_t result = callee(handle, rest...);
  const std::tuple arguments(rest...);
  if (const auto context = objects->contexts.find(handle);
      context && result == ZE_RESULT_SUCCESS && !(may_import(rest) || ...)) {
    Storage storage{.address = *std::get<void **>(arguments), .is_usm = true, .kind = kind};
    storage.size = std::get<(kind == MemoryKind::shared ? 2 : 1)>(arguments);
    context->add_pointer(std::move(storage));
  }
  return result;
}

ze_result_t free_memory(auto callee, ze_context_handle_t handle, auto... rest) {
  if (const auto context = objects->contexts.find(handle))
    context->forget_pointer(std::get<void *>(std::tuple(rest...)), true, callee.name);
  return callee(handle, rest...);
}

} // namespace

void add_context_calls(Functions &ours) {
  KWELD_SERVE(ours, zeContextCreate, create_context);
  KWELD_SERVE(ours, zeContextCreateEx, create_context);
  ours.zeContextDestroy = [](ze_context_handle_t handle) {
    return objects->contexts.release(handle).object ? ZE_RESULT_SUCCESS
                                                    : next.zeContextDestroy(handle);
  };
  KWELD_SERVE(ours, zeMemAllocHost, allocate<MemoryKind::host>);
  KWELD_SERVE(ours, zeMemAllocDevice, allocate<MemoryKind::device>);
  KWELD_SERVE(ours, zeMemAllocShared, allocate<MemoryKind::shared>);
  KWELD_SERVE(ours, zeMemFree, free_memory);
  KWELD_SERVE(ours, zeMemFreeExt, free_memory);
}

} // namespace kweld::proxy
