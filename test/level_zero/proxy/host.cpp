#include "test/level_zero/proxy/host.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace kweld::test::proxy {

void ok(ze_result_t result, std::source_location where) {
  if (result == ZE_RESULT_SUCCESS)
    return;
  std::ostringstream text;
  text << where.file_name() << ':' << where.line() << ": error 0x" << std::hex << result;
  throw std::runtime_error(text.str());
}

template <class Handle>
Handle Host::make(ze_result_t (*destroy)(Handle), auto create, auto... arguments) {
  Handle handle = nullptr;
  ok(create(arguments..., &handle));
  made_.emplace_back(handle, [=] { destroy(handle); });
  return handle;
}

Host::Host(std::uint32_t driver_index, std::uint32_t length) : items(length) {
  ok(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  std::uint32_t count = driver_index + 1;
  std::vector<ze_driver_handle_t> drivers(count);
  ok(zeDriverGet(&count, drivers.data()));
  driver = drivers.back();
  ok(zeDeviceGet(driver, &(count = 1), &device));
  std::vector<ze_command_queue_group_properties_t> engines(
      count = 8, {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  ok(zeDeviceGetCommandQueueGroupProperties(device, &count, engines.data()));
  while ((engines.at(ordinal_).flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0)
    ++ordinal_;

  const ze_context_desc_t of_context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  context = make(zeContextDestroy, zeContextCreate, driver, &of_context);
  const ze_command_queue_desc_t of_queue{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, nullptr, ordinal_};
  queue_ = make(zeCommandQueueDestroy, zeCommandQueueCreate, context, device, &of_queue);
  const ze_fence_desc_t of_fence{ZE_STRUCTURE_TYPE_FENCE_DESC};
  fence_ = make(zeFenceDestroy, zeFenceCreate, queue_, &of_fence);
  module = build("kernels");
  add = kernel(module, "add");
  times = kernel(module, "times");
}

Host::~Host() {
  for (; !made_.empty(); made_.pop_back())
    made_.back().second();
}

ze_module_handle_t Host::build(const std::string &name, const char *options,
                               const ze_module_constants_t *constants) {
  std::ostringstream code;
  code << std::ifstream(KWELD_SPIRV_FOLDER "/" + name + ".spv").rdbuf();
  return load(ZE_MODULE_FORMAT_IL_SPIRV, code.str(), options, constants);
}

ze_module_handle_t Host::load(ze_module_format_t format, const std::string &code,
                              const char *options, const ze_module_constants_t *constants) {
  const ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     nullptr,
                                     format,
                                     code.size(),
                                     reinterpret_cast<const std::uint8_t *>(code.data()),
                                     options,
                                     constants};
  return make(zeModuleDestroy, [&](auto out) {
    return zeModuleCreate(context, device, &description, out, nullptr);
  });
}

ze_kernel_handle_t Host::kernel(ze_module_handle_t owner, const char *name) {
  const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
  auto *made = make(zeKernelDestroy, zeKernelCreate, owner, &description);
  ok(zeKernelSetGroupSize(made, group_size, 1, 1));
  ok(zeKernelSetIndirectAccess(made, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST));
  return made;
}

ze_command_list_handle_t Host::immediate_list(bool in_order) {
  const ze_command_queue_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = ordinal_,
      .flags = in_order ? unsigned{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  return make(zeCommandListDestroy, zeCommandListCreateImmediate, context, device, &description);
}

ze_command_list_handle_t Host::ordinary_list(bool in_order) {
  const ze_command_list_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, nullptr, ordinal_,
                                           in_order ? unsigned{ZE_COMMAND_LIST_FLAG_IN_ORDER} : 0};
  return make(zeCommandListDestroy, zeCommandListCreate, context, device, &description);
}

void Host::destroy(ze_command_list_handle_t list) {
  std::erase_if(made_, [&](const auto &each) { return each.first == list; });
  ok(zeCommandListDestroy(list));
}

ze_event_handle_t Host::event(ze_event_pool_flags_t flags, bool counter_based) {
  const ze_event_pool_counter_based_exp_desc_t counters{
      ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, nullptr,
      ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
  const ze_event_pool_desc_t of_pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                     counter_based ? &counters : nullptr, flags, 1};
  const ze_event_desc_t of_event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0,
                                 ZE_EVENT_SCOPE_FLAG_HOST};
  auto *pool = make(zeEventPoolDestroy, zeEventPoolCreate, context, &of_pool, 1U, &device);
  return make(zeEventDestroy, zeEventCreate, pool, &of_event);
}

int *Host::array() {
  const ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory = nullptr;
  ok(zeMemAllocHost(context, &description, items * sizeof(int), 0, &memory));
  made_.emplace_back(memory, [this, memory] { zeMemFree(context, memory); });
  std::ranges::copy(line(1, 0), static_cast<int *>(memory));
  return static_cast<int *>(memory);
}

Ints Host::line(int slope, int start) const {
  Ints values(items);
  for (int &value : values)
    value = std::exchange(start, start + slope);
  return values;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes there.
void Host::run(ze_command_list_handle_t list, ze_kernel_handle_t kernel, int *out, const int *in,
               int k, ze_event_handle_t signal, Events waits) const {
  ok(zeKernelSetArgumentValue(kernel, 0, sizeof out, static_cast<const void *>(&out)));
  ok(zeKernelSetArgumentValue(kernel, 1, sizeof in, static_cast<const void *>(&in)));
  ok(zeKernelSetArgumentValue(kernel, 2, sizeof k, &k));
  launch(list, kernel, signal, std::move(waits));
}

void Host::launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                  ze_event_handle_t signal, Events waits) const {
  const ze_group_count_t groups{items / group_size, 1, 1};
  ok(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, waits.size(), waits.data()));
}

void Host::submit(ze_command_list_handle_t list) const {
  ok(zeFenceReset(fence_));
  ok(zeCommandQueueExecuteCommandLists(queue_, 1, &list, fence_));
}

void Host::await_fence() const { ok(zeFenceHostSynchronize(fence_, UINT64_MAX)); }

} // namespace kweld::test::proxy
