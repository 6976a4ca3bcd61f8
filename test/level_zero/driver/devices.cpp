#include "test/level_zero/driver/driver.h"

#include <cstdio>

namespace kweld::test::level_zero {
namespace {

Profile profile_of(Model model) {
  const std::vector<const char *> recent = {
      ZE_GLOBAL_OFFSET_EXP_NAME, ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME,
      ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
      ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME};
  switch (model) {
  case Model::offload: {
    Profile profile{
        .name = "Test GPU, offload", .extensions = recent, .compute_engines = 4, .copy_engines = 1};
    profile.memory_bytes = std::uint64_t{16} << 30;
    profile.extensions.push_back(copy_offload_extension);
    return profile;
  }
  case Model::copy_queue:
    return {.name = "Test GPU, copy queue",
            .extensions = recent,
            .compute_engines = 2,
            .copy_engines = 2,
            .kernel_group_limit = 512};
  case Model::integrated:
    return {.name = "Test GPU, integrated",
            .extensions = {ZE_GLOBAL_OFFSET_EXP_NAME},
            .kernel_group_limit = 64,
            .ticks_per_second = 12'000'000};
  case Model::minimal:
    break;
  }
  return {.name = "Test GPU, minimal",
          .api = ZE_API_VERSION_1_1,
          .kernel_group_limit = 256,
          .max_fill_pattern = 1,
          .memory_bytes = 64 << 20,
          .shared_memory = false,
          .ticks_per_second = 12'500'000};
}

ze_result_t initialize(ze_init_flags_t) {
  return pocl_available() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t get_drivers(std::uint32_t *count, ze_driver_handle_t *handles) {
  static auto *const drivers = [] {
    auto *all = new _ze_driver_handle_t[model_count];
    for (unsigned i = 0; i < model_count; ++i)
      all[i].device.profile = profile_of(static_cast<Model>(i));
    return all;
  }();
  return enumerate(model_count, count, handles,
                   [first = drivers](auto &out, auto i) { out = first + i; });
}

ze_result_t initialize_drivers(std::uint32_t *count, ze_driver_handle_t *handles,
                               ze_init_driver_type_desc_t *) {
  return pocl_available() ? get_drivers(count, handles) : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t get_api_version(ze_driver_handle_t driver, ze_api_version_t *version) {
  *version = driver->device.profile.api;
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_driver_properties(ze_driver_handle_t, ze_driver_properties_t *out) {
  out->uuid = {};
  out->driverVersion = 0x01030001;
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_extensions(ze_driver_handle_t driver, std::uint32_t *count,
                           ze_driver_extension_properties_t *items) {
  const auto &names = driver->device.profile.extensions;
  return enumerate(names.size(), count, items, [&](auto &out, auto i) {
    std::snprintf(out.name, sizeof out.name, "%s", names[i]);
    out.version = ZE_MAKE_VERSION(1, 0);
  });
}

ze_result_t get_devices(ze_driver_handle_t driver, std::uint32_t *count,
                        ze_device_handle_t *items) {
  return enumerate(1, count, items, [&](auto &out, auto) { out = &driver->device; });
}

ze_result_t get_sub_devices(ze_device_handle_t, std::uint32_t *count, ze_device_handle_t *) {
  return succeed(*count = 0);
}

ze_result_t get_root_device(ze_device_handle_t, ze_device_handle_t *root) {
  return succeed(*root = nullptr);
}

ze_result_t get_image_limits(ze_device_handle_t, ze_device_image_properties_t *out) {
  return succeed(*out = {out->stype, out->pNext});
}

/// Like Intel's driver, this also gives some functions that are in the tables.
ze_result_t get_function(ze_driver_handle_t, const char *name, void **function) {
  ze_command_list_dditable_t lists{};
  zeGetCommandListProcAddrTable(ZE_API_VERSION_CURRENT, &lists);
  const std::map<std::string_view, void *> functions{
      {"zeCommandListAppendLaunchKernel", reinterpret_cast<void *>(lists.pfnAppendLaunchKernel)},
      {"zexTestAppendBarrier", reinterpret_cast<void *>(lists.pfnAppendBarrier)}};
  *function = functions.contains(name) ? functions.at(name) : nullptr;
  return *function ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t get_device_properties(ze_device_handle_t device, ze_device_properties_t *out) {
  const Profile &profile = device->profile;
  const bool in_hertz = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  require(!in_hertz || profile.api >= ZE_API_VERSION_1_2, "the driver predates this structure");
  *out = {.stype = out->stype,
          .pNext = out->pNext,
          .type = ZE_DEVICE_TYPE_GPU,
          .vendorId = 0x8086,
          .flags = profile.copy_engines > 0 ? 0U : unsigned{ZE_DEVICE_PROPERTY_FLAG_INTEGRATED},
          .maxMemAllocSize = profile.memory_bytes / 2,
          .numThreadsPerEU = 8,
          .physicalEUSimdWidth = 8,
          .numEUsPerSubslice = 16,
          .numSubslicesPerSlice = 2,
          .numSlices = 1,
          .timerResolution =
              in_hertz ? profile.ticks_per_second : 1'000'000'000 / profile.ticks_per_second,
          .timestampValidBits = clock_bits,
          .kernelTimestampValidBits = kernel_clock_bits};
  std::snprintf(out->name, sizeof out->name, "%s", profile.name);
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_compute_properties(ze_device_handle_t, ze_device_compute_properties_t *out) {
  *out = {.stype = out->stype,
          .pNext = out->pNext,
          .maxTotalGroupSize = device_group_limit,
          .maxGroupSizeX = device_group_limit,
          .maxGroupSizeY = device_group_limit,
          .maxGroupSizeZ = device_group_limit,
          .maxGroupCountX = UINT32_MAX,
          .maxGroupCountY = UINT32_MAX,
          .maxGroupCountZ = UINT32_MAX,
          .maxSharedLocalMemory = local_memory_limit,
          .numSubGroupSizes = 3,
          .subGroupSizes = {8, 16, 32}};
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_module_properties(ze_device_handle_t, ze_device_module_properties_t *out) {
  constexpr ze_device_fp_flags_t arithmetic = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                              ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
                                              ZE_DEVICE_FP_FLAG_FMA;
  *out = {.stype = out->stype,
          .pNext = out->pNext,
          .spirvVersionSupported = ZE_MAKE_VERSION(1, 4),
          .flags = ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
          .fp32flags = arithmetic,
          .fp64flags = arithmetic,
          .maxArgumentsSize = 1024};
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_engines(ze_device_handle_t device, std::uint32_t *count,
                        ze_command_queue_group_properties_t *items) {
  const Profile &profile = device->profile;
  return enumerate(profile.compute_ordinal() + 1, count, items, [&](auto &out, auto ordinal) {
    const bool computes = ordinal == profile.compute_ordinal();
    out.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                (computes ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
    out.maxMemoryFillPatternSize = computes ? profile.max_fill_pattern : 1;
    out.numQueues = computes ? profile.compute_engines : profile.copy_engines;
  });
}

ze_result_t get_memories(ze_device_handle_t device, std::uint32_t *count,
                         ze_device_memory_properties_t *items) {
  return enumerate(1, count, items,
                   [&](auto &out, auto) { out.totalSize = device->profile.memory_bytes; });
}

ze_result_t get_memory_access(ze_device_handle_t device,
                              ze_device_memory_access_properties_t *out) {
  constexpr ze_memory_access_cap_flags_t access = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  *out = {.stype = out->stype,
          .pNext = out->pNext,
          .hostAllocCapabilities = access,
          .deviceAllocCapabilities = access,
          .sharedSingleDeviceAllocCapabilities = device->profile.shared_memory ? access : 0};
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_caches(ze_device_handle_t, std::uint32_t *count,
                       ze_device_cache_properties_t *items) {
  return enumerate(1, count, items, [](auto &out, auto) { out.cacheSize = 4 << 20; });
}

ze_result_t get_timestamps(ze_device_handle_t device, std::uint64_t *host, std::uint64_t *ticks) {
  const std::scoped_lock lock(state().mutex);
  *host = std::chrono::steady_clock::now().time_since_epoch().count();
  *ticks = read_clock(device->profile, clock_bits);
  return state().lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *,
                           ze_context_handle_t *out) {
  *out = new _ze_context_handle_t;
  (*out)->profile = &driver->device.profile;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_context(ze_context_handle_t context) {
  const std::scoped_lock lock(state().mutex);
  require(
      std::ranges::none_of(state().lists,
                           [&](auto *list) { return list->context == context && list->users > 0; }),
      "a context was destroyed while it has pending work");
  // DPC++ leaves its modules behind, as it may. Such a context still counts as a live object.
  if (context->users == 0)
    delete context;
  return ZE_RESULT_SUCCESS;
}

} // namespace

DRIVER_TABLE(Global, ze_global_dditable_t) {
  table->pfnInit = DRIVER_ENTRY(zeInit, initialize);
  table->pfnInitDrivers = DRIVER_ENTRY(zeInitDrivers, initialize_drivers);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Driver, ze_driver_dditable_t) {
  table->pfnGet = DRIVER_ENTRY(zeDriverGet, get_drivers);
  table->pfnGetExtensionFunctionAddress =
      DRIVER_ENTRY(zeDriverGetExtensionFunctionAddress, get_function);
  table->pfnGetApiVersion = DRIVER_ENTRY(zeDriverGetApiVersion, get_api_version);
  table->pfnGetProperties = DRIVER_ENTRY(zeDriverGetProperties, get_driver_properties);
  table->pfnGetExtensionProperties = DRIVER_ENTRY(zeDriverGetExtensionProperties, get_extensions);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Device, ze_device_dditable_t) {
  table->pfnGet = DRIVER_ENTRY(zeDeviceGet, get_devices);
  table->pfnGetProperties = DRIVER_ENTRY(zeDeviceGetProperties, get_device_properties);
  table->pfnGetSubDevices = DRIVER_ENTRY(zeDeviceGetSubDevices, get_sub_devices);
  table->pfnGetRootDevice = DRIVER_ENTRY(zeDeviceGetRootDevice, get_root_device);
  table->pfnGetImageProperties = DRIVER_ENTRY(zeDeviceGetImageProperties, get_image_limits);
  table->pfnGetComputeProperties =
      DRIVER_ENTRY(zeDeviceGetComputeProperties, get_compute_properties);
  table->pfnGetModuleProperties = DRIVER_ENTRY(zeDeviceGetModuleProperties, get_module_properties);
  table->pfnGetCommandQueueGroupProperties =
      DRIVER_ENTRY(zeDeviceGetCommandQueueGroupProperties, get_engines);
  table->pfnGetMemoryProperties = DRIVER_ENTRY(zeDeviceGetMemoryProperties, get_memories);
  table->pfnGetMemoryAccessProperties =
      DRIVER_ENTRY(zeDeviceGetMemoryAccessProperties, get_memory_access);
  table->pfnGetCacheProperties = DRIVER_ENTRY(zeDeviceGetCacheProperties, get_caches);
  table->pfnGetGlobalTimestamps = DRIVER_ENTRY(zeDeviceGetGlobalTimestamps, get_timestamps);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Context, ze_context_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeContextCreate, create_context);
  table->pfnDestroy = DRIVER_ENTRY(zeContextDestroy, destroy_context);
  table->pfnMakeMemoryResident = DRIVER_ENTRY(zeContextMakeMemoryResident, succeed);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
