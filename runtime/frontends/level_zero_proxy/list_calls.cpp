// The lives of command lists, and their execution.
#include "runtime/frontends/level_zero_proxy/append.h"

namespace kweld::proxy {
namespace {

/// Null if the context is unknown.
std::shared_ptr<ListState> track_list(ze_context_handle_t owner, ze_device_handle_t device,
                                      ze_command_list_handle_t handle) {
  auto context = objects->contexts.find(owner);
  if (!context)
    return nullptr;
  auto list = std::make_shared<ListState>();
  list->context = std::move(context);
  list->handle = handle;
  list->device = device;
  objects->lists.add(handle, list);
  return list;
}

ze_result_t create_immediate(ze_context_handle_t owner, ze_device_handle_t device,
                             const ze_command_queue_desc_t *description,
                             ze_command_list_handle_t *out) {
  const ze_result_t result = next.zeCommandListCreateImmediate(owner, device, description, out);
  if (const auto list = result == ZE_RESULT_SUCCESS ? track_list(owner, device, *out) : nullptr) {
    const Lock lock(*list->context);
    list->engine = *description;
    list->in_order = (description->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0;
    list->passes_through = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  }
  return result;
}

/// Only Intel's hint about copy engines, which a list may do without.
bool has_no_extension(const ze_command_list_desc_t &description) {
  constexpr std::uint32_t copy_offload_hint = 0x0003001b;
  const auto *first = static_cast<const ze_base_desc_t *>(description.pNext);
  return !first || (first->stype == copy_offload_hint && !first->pNext);
}

ze_result_t create_ordinary(ze_context_handle_t owner, ze_device_handle_t device,
                            const ze_command_list_desc_t *description,
                            ze_command_list_handle_t *out) {
  const ze_result_t result = next.zeCommandListCreate(owner, device, description, out);
  if (const auto list = result == ZE_RESULT_SUCCESS ? track_list(owner, device, *out) : nullptr) {
    const Lock lock(*list->context);
    ze_command_list_desc_t bare = *description;
    bare.pNext = nullptr;
    list->engine.ordinal = bare.commandQueueGroupOrdinal;
    list->in_order = (bare.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) != 0;
    list->script =
        std::make_shared<Script>(*list, has_no_extension(*description) ? &bare : nullptr);
  }
  return result;
}

/// The program has waited for its own commands, but knows nothing of ours.
template <bool destroys> ze_result_t empty_list(auto callee, ze_command_list_handle_t handle) {
  const auto list = objects->lists.find(handle);
  if (!list)
    return callee(handle);
  {
    const Lock lock(*list->context);
    if (list->script)
      list->script->reset();
    else
      std::ignore = prepare_to_pass(*list, {callee.name}, true);
    if (list->adopted)
      std::ignore = list->adopted->finish();
    if (destroys) {
      list->script.reset();
      list->own_lane.reset();
      list->adopted.reset();
      objects->lists.release(handle);
    }
  }
  return callee(handle);
}

ze_result_t close_list(ze_command_list_handle_t handle) {
  const ze_result_t result = next.zeCommandListClose(handle);
  ListState *list = objects->lists.peek(handle);
  if (result != ZE_RESULT_SUCCESS || !list || !list->script)
    return result;
  const Lock lock(*list->context);
  return list->script->close();
}

ze_result_t wait_for_list(ze_command_list_handle_t handle, std::uint64_t timeout) {
  if (ListState *list = objects->lists.peek(handle); list && !list->script && !list->in_call) {
    const Lock lock(*list->context);
    if (const auto ready = prepare_to_pass(*list, {"zeCommandListHostSynchronize"}, true); !ready)
      return result_of(ready.error());
  }
  return next.zeCommandListHostSynchronize(handle, timeout);
}

using Lists = std::span<ze_command_list_handle_t>;

/// Has `execute` submit the lists, each fused if it can be. `catch_up` submits some earlier, and
/// waits for them and for all before them.
ze_result_t execute_fused(Lists lists, auto catch_up, auto execute) {
  std::vector<ze_command_list_handle_t> chosen;
  for (auto *handle : lists) {
    if (ListState *list = objects->lists.peek(handle); list && list->script) {
      const Lock lock(*list->context);
      const auto fused = list->script->submit([&] {
        auto earlier = std::exchange(chosen, {});
        return catch_up(Lists(earlier));
      });
      if (!fused)
        return result_of(fused.error());
      handle = *fused;
    }
    chosen.push_back(handle);
  }
  return execute(Lists(chosen));
}

ze_result_t execute_on_queue(ze_command_queue_handle_t queue, std::uint32_t count,
                             ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
  const auto execute = next.zeCommandQueueExecuteCommandLists;
  if (count == 0 || !lists)
    return execute(queue, count, lists, fence);
  const auto catch_up = [&](Lists earlier) {
    const ze_result_t result = earlier.empty()
                                   ? ZE_RESULT_SUCCESS
                                   : execute(queue, earlier.size(), earlier.data(), nullptr);
    return result != ZE_RESULT_SUCCESS ? result : next.zeCommandQueueSynchronize(queue, UINT64_MAX);
  };
  return execute_fused({lists, count}, catch_up, [&](Lists chosen) {
    return execute(queue, chosen.size(), chosen.data(), fence);
  });
}

ze_result_t execute_on_list(auto callee, ze_command_list_handle_t list, std::uint32_t count,
                            ze_command_list_handle_t *lists, auto... events) {
  const auto execute = [&](auto /*list*/, ze_event_handle_t signal, std::uint32_t wait_count,
                           ze_event_handle_t *waits) {
    const auto catch_up = [&](Lists earlier) {
      const ze_result_t result =
          earlier.empty()
              ? next.zeCommandListAppendBarrier(list, nullptr, wait_count, waits)
              : callee(list, earlier.size(), earlier.data(), nullptr, wait_count, waits);
      return result != ZE_RESULT_SUCCESS ? result
                                         : next.zeCommandListHostSynchronize(list, UINT64_MAX);
    };
    return execute_fused({lists, count}, catch_up, [&](Lists chosen) {
      return callee(list, chosen.size(), chosen.data(), signal, wait_count, waits);
    });
  };
  return count == 0 || !lists ? callee(list, count, lists, events...)
                              : append_as({}, Callee{callee.name, execute}, list, events...);
}

} // namespace

void add_list_calls(Functions &ours) {
  ours.zeCommandListCreateImmediate = create_immediate;
  ours.zeCommandListCreate = create_ordinary;
  ours.zeCommandListClose = close_list;
  KWELD_SERVE(ours, zeCommandListReset, empty_list<false>);
  KWELD_SERVE(ours, zeCommandListDestroy, empty_list<true>);
  ours.zeCommandListHostSynchronize = wait_for_list;
  ours.zeCommandQueueExecuteCommandLists = execute_on_queue;
  KWELD_SERVE(ours, zeCommandListImmediateAppendCommandListsExp, execute_on_list);
}

} // namespace kweld::proxy
