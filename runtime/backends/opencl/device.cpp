#include "runtime/backends/opencl/handle.h"
#include "runtime/backends/opencl/interop.h"
#include "runtime/config/settings.h"

#include <algorithm>
#include <cctype>

namespace kweld::opencl {
namespace {

/// The highest "M.N" that follows `prefix` anywhere in `text`, as 10 M + N.
std::uint32_t newest_version(std::string_view text, std::string_view prefix) {
  std::uint32_t newest = 0;
  for (auto at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
    const std::string_view number = text.substr(at + prefix.size(), 3);
    if (number.size() == 3 && std::isdigit(number[0]) && std::isdigit(number[2]))
      newest = std::max<std::uint32_t>(newest, 10 * (number[0] - '0') + (number[2] - '0'));
  }
  return newest;
}

DeviceKind device_kind_of(cl_device_type type) {
  if (type & CL_DEVICE_TYPE_GPU)
    return DeviceKind::gpu;
  return type & CL_DEVICE_TYPE_CPU ? DeviceKind::cpu : DeviceKind::other;
}

bool host_has_fused_multiply_add() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

/// Fused kernels compute their indices in `long`, which the embedded profile may lack.
bool compiles_our_source(const Dispatch &cl, cl_device_id id, const Device &device) {
  const auto info = cl.clGetDeviceInfo;
  return query_value<cl_bool>(info, id, CL_DEVICE_COMPILER_AVAILABLE) &&
         query_value<cl_bool>(info, id, CL_DEVICE_ENDIAN_LITTLE) &&
         (query_text(info, id, CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
          device.extensions.find("_int64") != std::string::npos);
}

void choose_format(const Dispatch &cl, cl_device_id id, Device &device) {
  const auto info = cl.clGetDeviceInfo;
  if (compiles_our_source(cl, id, device)) {
    device.format = CodeFormat::opencl_c;
    if (settings().target == "opencl_c")
      device.chosen_format = CodeFormat::opencl_c;
  }
  if (device.address_bits != 64)
    return;
  const std::uint32_t spirv = newest_version(query_text(info, id, CL_DEVICE_IL_VERSION), "SPIR-V_");
  if (spirv != 0 && device.opencl_version >= 210 && cl.clCreateProgramWithIL) {
    device.format = CodeFormat::spirv;
    device.format_version = spirv;
  } else if (device.platform.starts_with("NVIDIA")) {
    // Only NVIDIA's own driver takes PTX as a binary.
    device.format = CodeFormat::ptx;
    device.format_version =
        10 * query_value<cl_uint>(info, id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
        query_value<cl_uint>(info, id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  }
}

std::string extensions_and_features(const Dispatch &cl, cl_device_id id) {
  std::string names = query_text(cl.clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  names.erase(names.find_last_not_of(' ') + 1);
  for (const auto &feature :
       query_list<cl_name_version>(cl.clGetDeviceInfo, id, CL_DEVICE_OPENCL_C_FEATURES))
    names.append(" ").append(feature.name);
  return names;
}

} // namespace

Result<Device> describe_device(const Dispatch &cl, cl_device_id id) {
  const auto info = cl.clGetDeviceInfo;
  cl_platform_id platform = nullptr;
  KWELD_TRY(
      check(info(id, CL_DEVICE_PLATFORM, sizeof(platform), &platform, nullptr), "clGetDeviceInfo"));

  Device device;
  device.backend = "opencl";
  device.platform = query_text(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  device.name = query_text(info, id, CL_DEVICE_NAME);
  device.driver_version = query_text(info, id, CL_DRIVER_VERSION);
  device.kind = device_kind_of(query_value<cl_device_type>(info, id, CL_DEVICE_TYPE));
  device.vendor_id = query_value<cl_uint>(info, id, CL_DEVICE_VENDOR_ID);
  device.opencl_version = 10 * newest_version(query_text(info, id, CL_DEVICE_VERSION), "OpenCL ");
  device.extensions = extensions_and_features(cl, id);
  device.contracts_multiply_add =
      device.kind == DeviceKind::cpu
          ? host_has_fused_multiply_add()
          : (query_value<cl_device_fp_config>(info, id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) !=
                0;
  device.compute_units = query_value<cl_uint>(info, id, CL_DEVICE_MAX_COMPUTE_UNITS);
  device.max_group_size = query_value<std::size_t>(info, id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto extents = query_list<std::size_t>(info, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  std::copy_n(extents.begin(), std::min<std::size_t>(extents.size(), 3),
              device.max_group_extent.begin());
  device.local_memory_bytes = query_value<cl_ulong>(info, id, CL_DEVICE_LOCAL_MEM_SIZE);
  device.max_parameter_bytes = query_value<std::size_t>(info, id, CL_DEVICE_MAX_PARAMETER_SIZE);
  device.cache_bytes = query_value<cl_ulong>(info, id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  device.address_bits = query_value<cl_uint>(info, id, CL_DEVICE_ADDRESS_BITS);
  choose_format(cl, id, device);
  return device;
}

} // namespace kweld::opencl
