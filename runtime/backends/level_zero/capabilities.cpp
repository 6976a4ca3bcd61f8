#include "runtime/backends/level_zero/capabilities.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <functional>

namespace kweld::level_zero {
namespace {

constexpr std::string_view describing = "describe a device";
constexpr std::string_view copy_offload_name =
    "ZEX_intel_experimental_queue_copy_operations_offload_hint";

/// What Level Zero's SPIR-V environment demands of every device, in OpenCL C's words.
constexpr std::string_view required_features =
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_subgroups cl_intel_subgroups __opencl_c_int64 "
    "__opencl_c_subgroups "
    "__opencl_c_generic_address_space __opencl_c_program_scope_global_variables "
    "__opencl_c_work_group_collective_functions __opencl_c_atomic_order_acq_rel "
    "__opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device";

Result<> query_driver(Capabilities &out, ze_api_version_t api) {
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  KWELD_TRY(check(ze().zeDriverGetProperties(out.driver, &properties), describing));
  KWELD_ASSIGN(const auto extensions,
               list_of<ze_driver_extension_properties_t>(
                   describing, std::bind_front(ze().zeDriverGetExtensionProperties, out.driver)));
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto &one) { return name == one.name; });
  };
  out.counter_based_events = has(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME);
  // Intel's driver had in-order lists, which those events need, while it claimed an older version.
  out.in_order_lists = api >= ZE_API_VERSION_1_7 || out.counter_based_events;
  out.copy_offload = out.copy && has(copy_offload_name);
  out.global_offsets = has(ZE_GLOBAL_OFFSET_EXP_NAME);
  out.reports_kernel_group_limit = has(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME);
  if (has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME))
    out.max_allocation_bytes = std::max(out.max_allocation_bytes, out.memory_bytes);
  if (has(ZE_FLOAT_ATOMICS_EXT_NAME))
    out.description.extensions += " cl_ext_float_atomics";
  out.description.backend = "level_zero";
  out.description.platform = "Level Zero " + std::to_string(ZE_MAJOR_VERSION(api)) + "." +
                             std::to_string(ZE_MINOR_VERSION(api));
  out.description.driver_version = std::to_string(properties.driverVersion);
  return {};
}

Result<> query_identity(Capabilities &out, ze_api_version_t api) {
  // The older structure gives the timer's period in whole nanoseconds, which is a little off.
  const bool in_hertz = api >= ZE_API_VERSION_1_2;
  ze_device_properties_t properties{.stype = in_hertz ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                                                      : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                    .type = ZE_DEVICE_TYPE_GPU};
  KWELD_TRY(check(ze().zeDeviceGetProperties(out.device, &properties), describing));
  const auto resolution = std::max(1.0, static_cast<double>(properties.timerResolution));
  out.timer = {in_hertz ? 1e9 / resolution : resolution, properties.timestampValidBits,
               std::min(properties.timestampValidBits, properties.kernelTimestampValidBits)};
  out.is_discrete = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) == 0;
  out.max_allocation_bytes = out.max_plain_allocation_bytes = properties.maxMemAllocSize;

  // Different chips share a name, and must not share binaries.
  char chip[16];
  std::snprintf(chip, sizeof chip, " [0x%04x]", properties.deviceId);
  Device &device = out.description;
  device.name = std::string(properties.name, strnlen(properties.name, ZE_MAX_DEVICE_NAME)) + chip;
  device.kind = properties.type == ZE_DEVICE_TYPE_GPU   ? DeviceKind::gpu
                : properties.type == ZE_DEVICE_TYPE_CPU ? DeviceKind::cpu
                                                        : DeviceKind::other;
  device.vendor_id = properties.vendorId;
  device.compute_units = std::max(1U, properties.numSlices * properties.numSubslicesPerSlice *
                                          properties.numEUsPerSubslice);
  return {};
}

Result<> query_groups(Capabilities &out) {
  ze_device_compute_properties_t limits{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  KWELD_TRY(check(ze().zeDeviceGetComputeProperties(out.device, &limits), describing));
  Device &device = out.description;
  device.max_group_size = limits.maxTotalGroupSize;
  device.max_group_extent = {limits.maxGroupSizeX, limits.maxGroupSizeY, limits.maxGroupSizeZ};
  device.local_memory_bytes = limits.maxSharedLocalMemory;
  out.max_group_count = {limits.maxGroupCountX, limits.maxGroupCountY, limits.maxGroupCountZ};
  return {};
}

Result<> query_code_format(Capabilities &out) {
  ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  KWELD_TRY(check(ze().zeDeviceGetModuleProperties(out.device, &module), describing));
  const std::uint32_t version = module.spirvVersionSupported;
  if (version == 0)
    return fail(ErrorKind::no_device, out.description.name + " does not take SPIR-V");
  Device &device = out.description;
  device.format = CodeFormat::spirv;
  device.format_version = ZE_MAJOR_VERSION(version) * 10 + ZE_MINOR_VERSION(version);
  device.opencl_version = 300;
  device.max_parameter_bytes = module.maxArgumentsSize;
  device.extensions = required_features;
  if (module.flags & ZE_DEVICE_MODULE_FLAG_FP16)
    device.extensions += " cl_khr_fp16";
  if (module.flags & ZE_DEVICE_MODULE_FLAG_FP64)
    device.extensions += " cl_khr_fp64 __opencl_c_fp64";
  if (module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS)
    device.extensions += " cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
  return {};
}

Result<> query_engines(Capabilities &out) {
  KWELD_ASSIGN(const auto families,
               list_of<ze_command_queue_group_properties_t>(
                   describing,
                   std::bind_front(ze().zeDeviceGetCommandQueueGroupProperties, out.device),
                   {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES}));
  bool computes = false;
  for (std::uint32_t ordinal = 0; ordinal < families.size(); ++ordinal) {
    const auto &family = families[ordinal];
    const bool can_compute = (family.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
    const bool can_copy = (family.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) != 0;
    if (family.numQueues == 0 || !can_copy)
      continue;
    if (can_compute && !computes) {
      computes = true;
      out.compute = {ordinal, family.numQueues};
      out.max_fill_pattern = family.maxMemoryFillPatternSize;
    } else if (!can_compute && !out.copy) {
      out.copy = {ordinal, family.numQueues};
    }
  }
  if (!computes)
    return fail(ErrorKind::no_device, out.description.name + " has no engine that runs kernels");
  return {};
}

Result<> query_memory(Capabilities &out) {
  KWELD_ASSIGN(const auto memories,
               list_of<ze_device_memory_properties_t>(
                   describing, std::bind_front(ze().zeDeviceGetMemoryProperties, out.device),
                   {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}));
  for (const auto &memory : memories)
    out.memory_bytes += memory.totalSize;

  KWELD_ASSIGN(const auto caches,
               list_of<ze_device_cache_properties_t>(
                   describing, std::bind_front(ze().zeDeviceGetCacheProperties, out.device),
                   {ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES}));
  for (const auto &cache : caches)
    out.description.cache_bytes =
        std::max<std::uint64_t>(out.description.cache_bytes, cache.cacheSize);

  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  KWELD_TRY(check(ze().zeDeviceGetMemoryAccessProperties(out.device, &access), describing));
  out.host_memory = (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0;
  out.shared_memory =
      (access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0;
  return {};
}

} // namespace

Result<Capabilities> query_device(ze_driver_handle_t driver, ze_device_handle_t device) {
  Capabilities out{driver, device};
  ze_api_version_t api = ZE_API_VERSION_1_0;
  KWELD_TRY(check(ze().zeDriverGetApiVersion(driver, &api), describing));
  KWELD_TRY(query_identity(out, api));
  KWELD_TRY(query_groups(out));
  KWELD_TRY(query_code_format(out));
  KWELD_TRY(query_engines(out));
  KWELD_TRY(query_memory(out));
  KWELD_TRY(query_driver(out, api));
  return out;
}

Result<std::vector<Capabilities>> discover_devices() {
  KWELD_TRY(open_loader());
  std::vector<Capabilities> usable;
  std::string why_none = "the Level Zero drivers offer no device";
  for (auto *driver : drivers()) {
    const auto devices =
        list_of<ze_device_handle_t>("list its devices", std::bind_front(ze().zeDeviceGet, driver));
    if (!devices) {
      why_none = devices.error().message;
      continue;
    }
    for (auto *device : *devices) {
      if (auto capabilities = query_device(driver, device))
        usable.push_back(*std::move(capabilities));
      else
        why_none = capabilities.error().message;
    }
  }
  if (usable.empty())
    return fail(ErrorKind::no_device, why_none);
  return usable;
}

} // namespace kweld::level_zero
