#include "runtime/backends/level_zero/capabilities.h"
#include "runtime/backends/level_zero/interop.h"
#include "test/level_zero/harness.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::level_zero {

TEST_CASE("Commands on a program's own list keep their places among the program's") {
  using namespace kweld::level_zero;
  const bool in_order = GENERATE(true, false);
  const unsigned before = driver().live_objects();
  driver().reset();
  const Capabilities device = must(discover_devices())[static_cast<int>(Model::copy_queue)];
  const ze_context_desc_t context_description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  const ze_host_mem_alloc_desc_t memory_description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  const ze_command_queue_desc_t list_description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = device.compute.ordinal,
      .flags = in_order ? ze_command_queue_flags_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0};
  ze_context_handle_t native = nullptr;
  ze_command_list_handle_t list = nullptr;
  void *address = nullptr;
  const auto call = [](ze_result_t result) { REQUIRE(result == ZE_RESULT_SUCCESS); };
  call(ze().zeContextCreate(device.driver, &context_description, &native));
  call(ze().zeCommandListCreateImmediate(native, device.device, &list_description, &list));
  call(ze().zeMemAllocHost(native, &memory_description, 4, 4, &address));
  {
    const auto context = must(adopt_context(device.driver, device.device, native));
    const auto queue = must(adopt_queue(*context, list, in_order));
    const auto add = must(must(context->build(suite_program(*context)))->make_kernel("add"));
    const int start = 40;
    int result = 0;
    call(ze().zeCommandListAppendMemoryCopy(list, address, &start, 4, nullptr, 0, nullptr));
    must(launch(queue, add, {pointer(adopt_memory(address, 4)), value(2)}, items(1)));
    call(ze().zeCommandListAppendMemoryCopy(list, &result, address, 4, nullptr, 0, nullptr));
    call(ze().zeCommandListHostSynchronize(list, UINT64_MAX));
    CHECK(result == 42);
  }
  CHECK(driver().live_objects() == before + 3);
  call(ze().zeMemFree(native, address));
  call(ze().zeCommandListDestroy(list));
  call(ze().zeContextDestroy(native));
}

} // namespace kweld::test::level_zero
