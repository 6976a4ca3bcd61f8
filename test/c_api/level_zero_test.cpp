#include "test/c_api/helpers.h"

#include <catch2/generators/catch_generators.hpp>
#include <level_zero/ze_api.h>

namespace kweld::test::c_api {
namespace {

std::uint32_t compute_engines_of(ze_device_handle_t device) {
  std::uint32_t count = 8;
  std::vector<ze_command_queue_group_properties_t> groups(
      count, {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  REQUIRE(zeDeviceGetCommandQueueGroupProperties(device, &count, groups.data()) == 0);
  const auto computes = [](const auto &group) {
    return (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
  };
  return std::ranges::find_if(groups, computes) - groups.begin();
}

} // namespace

TEST_CASE("a batch runs as one kernel on the caller's command list", "[level_zero]") {
  const bool in_order = GENERATE(true, false);
  std::uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  REQUIRE(zeInit(0) == ZE_RESULT_SUCCESS);
  REQUIRE(zeDriverGet(&one, &driver) == ZE_RESULT_SUCCESS);
  REQUIRE(zeDeviceGet(driver, &one, &device) == ZE_RESULT_SUCCESS);

  const ze_context_desc_t context_description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  REQUIRE(zeContextCreate(driver, &context_description, &context) == ZE_RESULT_SUCCESS);
  const ze_command_queue_desc_t list_description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = compute_engines_of(device),
      .flags = in_order ? ze_command_queue_flags_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list = nullptr;
  REQUIRE(zeCommandListCreateImmediate(context, device, &list_description, &list) == 0);
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory = nullptr;
  REQUIRE(zeMemAllocHost(context, &on_host, 2 * bytes, 128, &memory) == ZE_RESULT_SUCCESS);
  int *state = static_cast<int *>(memory);
  int *middle = state + items;
  std::ranges::copy(counting_from(0), state);

  {
    const Recorder recorder(
        make(kweld_context_release, kweld_context_from_level_zero, driver, device, context));
    const auto queue = make(kweld_queue_release, kweld_queue_from_level_zero,
                            recorder.context.get(), list, in_order);
    for (int *start : {state, middle})
      ok(kweld_context_add_memory(recorder.context.get(), KWELD_MEMORY_USM, start, bytes));
    recorder.add(pointer(middle), pointer(state), 10);
    recorder.add(pointer(state), pointer(middle), 1);
    CHECK(recorder.submit(queue.get()) == 1);
    CHECK(recorder.submit(queue.get(), KWELD_UNFUSED) == 2);
    REQUIRE(zeCommandListHostSynchronize(list, UINT64_MAX) == ZE_RESULT_SUCCESS);
    CHECK(std::vector(state, state + items) == counting_from(22));
  }

  // They are still the caller's to destroy.
  CHECK(zeMemFree(context, memory) == ZE_RESULT_SUCCESS);
  CHECK(zeCommandListDestroy(list) == ZE_RESULT_SUCCESS);
  CHECK(zeContextDestroy(context) == ZE_RESULT_SUCCESS);
}

} // namespace kweld::test::c_api
