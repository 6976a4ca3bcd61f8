#include "test/level_zero/driver/driver.h"

#include <bit>
#include <cstring>
#include <fstream>
#include <span>

namespace kweld::test::level_zero {
namespace {

struct CopyOffloadHint {
  ze_base_desc_t base;
  ze_bool_t enabled;
};
constexpr std::uint32_t copy_offload_hint_type = 0x0003001b;

template <class List>
ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                        const ze_command_queue_desc_t *description, List **out) {
  const std::scoped_lock lock(state().mutex);
  if (state().lost)
    return ZE_RESULT_ERROR_DEVICE_LOST;
  const Profile &profile = device->profile;
  const auto *hint = find_in_chain<CopyOffloadHint>(description->pNext, copy_offload_hint_type);
  const ListRecord record{.copy_engine = description->ordinal != profile.compute_ordinal(),
                          .index = description->index,
                          .in_order = (description->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0,
                          .offloads = hint && hint->enabled};
  require(description->ordinal <= profile.compute_ordinal() &&
              record.index < (record.copy_engine ? profile.copy_engines : profile.compute_engines),
          "the device has no such engine");
  require(!record.in_order || profile.api >= ZE_API_VERSION_1_7, "there are no in-order lists");
  require(!hint || (profile.has(copy_offload_extension) && !record.copy_engine),
          "this list cannot offload copies");

  auto list = std::make_unique<List>();
  list->context = context;
  list->in_order = record.in_order;
  list->copy_engine = record.copy_engine;
  list->record = state().records.lists.size();
  state().records.lists.push_back(record);
  state().lists.push_back(list.get());
  ++context->users;
  *out = list.release();
  return ZE_RESULT_SUCCESS;
}

ze_result_t create_ordinary_list(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_command_list_desc_t *description,
                                 ze_command_list_handle_t *out) {
  ze_command_queue_desc_t engine{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, description->pNext,
                                 description->commandQueueGroupOrdinal};
  if (description->flags & ZE_COMMAND_LIST_FLAG_IN_ORDER)
    engine.flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
  const ze_result_t result = create_list(context, device, &engine, out);
  if (result == ZE_RESULT_SUCCESS)
    (*out)->is_immediate = false;
  return result;
}

template <class List> ze_result_t destroy_list(List *list) {
  const std::scoped_lock lock(state().mutex);
  // DPC++ takes its last event for the fence behind it, as it may on a real device.
  for (const CommandPtr &command : std::list(list->pending))
    if (command->is_fence && std::ranges::all_of(command->after, &Command::done))
      synchronize(command, UINT64_MAX);
  std::erase(state().lists, list);
  --list->context->users;
  delete list;
  return ZE_RESULT_SUCCESS;
}

ze_result_t wait_for_list(ze_command_list_handle_t list, std::uint64_t timeout) {
  const std::scoped_lock lock(state().mutex);
  return list->is_immediate ? synchronize_list(list, timeout) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t close_list(ze_command_list_handle_t list) {
  list->is_closed = !list->is_immediate;
  return ZE_RESULT_SUCCESS;
}

ze_result_t reset_list(ze_command_list_handle_t list) {
  const std::scoped_lock lock(state().mutex);
  require(list->users == 0, "a list was reset while it runs");
  list->commands.clear();
  list->is_closed = false;
  return ZE_RESULT_SUCCESS;
}

ze_result_t create_queue(ze_context_handle_t context, ze_device_handle_t device,
                         const ze_command_queue_desc_t *description,
                         ze_command_queue_handle_t *out) {
  const ze_result_t result = create_list(context, device, description, out);
  if (result == ZE_RESULT_SUCCESS)
    (*out)->is_synchronous = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  return result;
}

/// Gives all their commands.
std::vector<CommandPtr> submit_lists(ze_command_list_handle_t target,
                                     std::span<ze_command_list_handle_t> lists) {
  const std::scoped_lock lock(state().mutex);
  std::vector<CommandPtr> submitted;
  for (auto *list : lists) {
    require(list->is_closed, "a list was executed before it was closed");
    require(list->copy_engine == target->copy_engine, "a list is for another kind of engine");
    CommandPtr previous;
    for (Command command : list->commands) {
      command.uses.push_back(list);
      if (list->in_order && previous)
        command.after.push_back(previous);
      submitted.push_back(previous = submit(target, std::move(command)));
    }
  }
  return submitted;
}

ze_result_t execute_lists(ze_command_queue_handle_t queue, std::uint32_t count,
                          ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
  Command end{.is_fence = true, .after = submit_lists(queue, {lists, count})};
  const std::scoped_lock lock(state().mutex);
  if (fence) {
    require(!fence->signaller, "a fence was used again without a reset");
    fence->signaller = submit(queue, std::move(end));
  }
  return queue->is_synchronous ? synchronize_list(queue, UINT64_MAX) : ZE_RESULT_SUCCESS;
}

ze_result_t wait_for_fence(ze_fence_handle_t fence, std::uint64_t timeout = 0) {
  const std::scoped_lock lock(state().mutex);
  return synchronize(fence->signaller, timeout);
}

/// One call that appends to a list: the command is described, and then submitted.
class Appending {
public:
  explicit Appending(ze_command_list_handle_t list) : exclusive_(*list), lock_(state().mutex) {
    require(!list->is_closed, "a command was appended to a closed list");
    command.list = list;
  }

  /// Returns the allocation, or nothing for the host's own memory.
  Allocation *use_memory(const void *address, std::size_t size) {
    Allocation *allocation = allocation_at(address, size);
    if (allocation) {
      require(allocation->context == command.list->context, "the memory is another context's");
      command.uses.push_back(allocation);
    }
    return allocation;
  }

  ze_result_t submit(ze_event_handle_t signal, std::uint32_t count, ze_event_handle_t *waits) {
    if (state().lost)
      return ZE_RESULT_ERROR_DEVICE_LOST;
    command.waits.assign(waits, waits + count);
    for (auto *event : command.waits)
      use_event(event);
    if (signal)
      signal_at_end(signal);
    if (command.list->is_immediate)
      level_zero::submit(command.list, command);
    else
      command.list->commands.push_back(command);
    return ZE_RESULT_SUCCESS;
  }

  Command command;

private:
  void use_event(ze_event_handle_t event) {
    require(event->pool->context == command.list->context, "the event is another context's");
    command.uses.push_back(event);
  }

  void signal_at_end(ze_event_handle_t event) {
    use_event(event);
    if (event->pool->counter_based)
      require(command.list->in_order, "a counter-based event needs an in-order list");
    else if (command.list->is_immediate)
      require(!event->signaller, "an event was used again without a reset");
    command.signal = event;
  }

  Exclusive exclusive_;
  std::scoped_lock<std::mutex> lock_;
};

ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                           std::uint32_t count, ze_event_handle_t *waits) {
  Appending call(list);
  // Given events, a barrier waits for those alone.
  call.command.follows_all = count == 0;
  call.command.precedes_all = true;
  return call.submit(signal, count, waits);
}

ze_result_t append_wait(ze_command_list_handle_t list, std::uint32_t count,
                        ze_event_handle_t *waits) {
  Appending call(list);
  call.command.precedes_all = true;
  return call.submit(nullptr, count, waits);
}

ze_result_t append_signal(ze_command_list_handle_t list, ze_event_handle_t event) {
  Appending call(list);
  call.command.follows_all = true;
  return call.submit(event, 0, nullptr);
}

ze_result_t append_lists(ze_command_list_handle_t list, std::uint32_t count,
                         ze_command_list_handle_t *lists, ze_event_handle_t signal,
                         std::uint32_t wait_count, ze_event_handle_t *waits) {
  if (wait_count > 0)
    append_wait(list, wait_count, waits);
  submit_lists(list, {lists, count});
  return signal ? append_signal(list, signal) : ZE_RESULT_SUCCESS;
}

ze_result_t append_reset(ze_command_list_handle_t list, ze_event_handle_t event) {
  Appending call(list);
  require(!event->pool->counter_based, "a counter-based event was reset");
  call.command.reset = event;
  return call.submit(nullptr, 0, nullptr);
}

ze_result_t append_copy(ze_command_list_handle_t list, void *target, const void *source,
                        std::size_t size, ze_event_handle_t signal, std::uint32_t count,
                        ze_event_handle_t *waits) {
  Appending call(list);
  const auto to = reinterpret_cast<std::uintptr_t>(target);
  const auto from = reinterpret_cast<std::uintptr_t>(source);
  require(size > 0, "a copy is empty");
  require(to + size <= from || from + size <= to, "a copy overlaps itself");
  call.use_memory(target, size);
  call.use_memory(source, size);
  call.command.work = [=] { std::memcpy(target, source, size); };
  if (list->record)
    ++state().records.lists[*list->record].copies;
  return call.submit(signal, count, waits);
}

ze_result_t append_fill(ze_command_list_handle_t list, void *target, const void *pattern,
                        std::size_t pattern_size, std::size_t size, ze_event_handle_t signal,
                        std::uint32_t count, ze_event_handle_t *waits) {
  Appending call(list);
  require(std::has_single_bit(pattern_size) &&
              pattern_size <= (list->copy_engine ? 1 : list->context->profile->max_fill_pattern),
          "the engine cannot fill with a pattern of this size");
  require(size > 0 && size % pattern_size == 0, "a fill is empty or ends inside its pattern");
  require(call.use_memory(target, size) != nullptr, "a fill's target is not an allocation");
  call.command.work = [=, bytes = std::string(static_cast<const char *>(pattern), pattern_size)] {
    for (std::size_t at = 0; at < size; at += pattern_size)
      bytes.copy(static_cast<char *>(target) + at, pattern_size);
  };
  return call.submit(signal, count, waits);
}

ze_kernel_indirect_access_flags_t indirect_flag(ze_memory_type_t type) {
  return type == ZE_MEMORY_TYPE_HOST     ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
         : type == ZE_MEMORY_TYPE_DEVICE ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
                                         : ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
}

std::vector<PoclArgument> capture_arguments(Appending &call, const _ze_kernel_handle_t &kernel) {
  std::vector<PoclArgument> arguments;
  for (const auto &argument : kernel.arguments) {
    require(argument.has_value(), "a kernel's argument was never set");
    const bool direct = kernel.code->parameters[arguments.size()] == AddressSpace::global;
    for (std::size_t at = 0; at + sizeof(void *) <= argument->bytes.size(); at += sizeof(void *)) {
      const void *address = nullptr;
      std::memcpy(static_cast<void *>(&address), &argument->bytes[at], sizeof address);
      if (direct)
        call.use_memory(address, 0);
      else if (const Allocation *allocation = allocation_at(address, 0))
        require((kernel.indirect_access & indirect_flag(allocation->type)) != 0,
                "a kernel reaches memory through a value without indirect access");
    }
    arguments.push_back(*argument);
  }
  return arguments;
}

/// Adds a line to the file that KWELD_TEST_DRIVER_LOG names, if it is set.
void log_launch(const std::string &kernel) {
  ++state().records.kernels_run;
  if (const char *path = std::getenv("KWELD_TEST_DRIVER_LOG"))
    std::ofstream(path, std::ios::app) << kernel << '\n';
}

ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                          const ze_group_count_t *groups, ze_event_handle_t signal,
                          std::uint32_t count, ze_event_handle_t *waits) {
  const Exclusive exclusive(*kernel);
  Appending call(list);
  const auto [x, y, z] = kernel->group;
  const PoclRange range{kernel->offset,
                        {x * groups->groupCountX, y * groups->groupCountY, z * groups->groupCountZ},
                        kernel->group};
  require(!list->copy_engine, "a copy engine cannot run kernels");
  require(kernel->module->context == list->context, "the kernel is another context's");
  require(std::ranges::count(range.global, 0) == 0, "a launch has no group size or no groups");
  if (kernel->local_bytes() > local_memory_limit)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;

  call.command.uses.push_back(kernel);
  call.command.work = [=, arguments = capture_arguments(call, *kernel)] {
    log_launch(kernel->name);
    kernel->code->run(arguments, range);
  };
  state().records.last_launch = {
      {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), static_cast<std::uint32_t>(z)},
      *groups};
  return call.submit(signal, count, waits);
}

} // namespace

DRIVER_TABLE(CommandList, ze_command_list_dditable_t) {
  table->pfnCreateImmediate = DRIVER_ENTRY(zeCommandListCreateImmediate, create_list);
  table->pfnDestroy = DRIVER_ENTRY(zeCommandListDestroy, destroy_list);
  table->pfnHostSynchronize = DRIVER_ENTRY(zeCommandListHostSynchronize, wait_for_list);
  table->pfnCreate = DRIVER_ENTRY(zeCommandListCreate, create_ordinary_list);
  table->pfnClose = DRIVER_ENTRY(zeCommandListClose, close_list);
  table->pfnReset = DRIVER_ENTRY(zeCommandListReset, reset_list);
  table->pfnAppendWaitOnEvents = DRIVER_ENTRY(zeCommandListAppendWaitOnEvents, append_wait);
  table->pfnAppendSignalEvent = DRIVER_ENTRY(zeCommandListAppendSignalEvent, append_signal);
  table->pfnAppendEventReset = DRIVER_ENTRY(zeCommandListAppendEventReset, append_reset);
  table->pfnAppendMemoryPrefetch = DRIVER_ENTRY(zeCommandListAppendMemoryPrefetch, succeed);
  table->pfnAppendBarrier = DRIVER_ENTRY(zeCommandListAppendBarrier, append_barrier);
  table->pfnAppendMemoryCopy = DRIVER_ENTRY(zeCommandListAppendMemoryCopy, append_copy);
  table->pfnAppendMemoryFill = DRIVER_ENTRY(zeCommandListAppendMemoryFill, append_fill);
  table->pfnAppendLaunchKernel = DRIVER_ENTRY(zeCommandListAppendLaunchKernel, append_launch);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(CommandListExp, ze_command_list_exp_dditable_t) {
  table->pfnImmediateAppendCommandListsExp =
      DRIVER_ENTRY(zeCommandListImmediateAppendCommandListsExp, append_lists);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(CommandQueue, ze_command_queue_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeCommandQueueCreate, create_queue);
  table->pfnDestroy = DRIVER_ENTRY(zeCommandQueueDestroy, destroy_list);
  table->pfnExecuteCommandLists = DRIVER_ENTRY(zeCommandQueueExecuteCommandLists, execute_lists);
  table->pfnSynchronize = DRIVER_ENTRY(zeCommandQueueSynchronize, wait_for_list);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Fence, ze_fence_dditable_t) {
  table->pfnCreate = [](auto, auto, ze_fence_handle_t *out) {
    return succeed(*out = new _ze_fence_handle_t);
  };
  table->pfnDestroy = [](ze_fence_handle_t fence) {
    return succeed(std::unique_ptr<_ze_fence_handle_t>(fence));
  };
  table->pfnReset = [](ze_fence_handle_t fence) { return succeed(fence->signaller = nullptr); };
  table->pfnHostSynchronize = DRIVER_ENTRY(zeFenceHostSynchronize, wait_for_fence);
  table->pfnQueryStatus = DRIVER_ENTRY(zeFenceQueryStatus, wait_for_fence);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
