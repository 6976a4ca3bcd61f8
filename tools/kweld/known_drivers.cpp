#include "tools/kweld/known_drivers.h"

namespace kweld::cli {
namespace {

struct TriedDriver {
  /// How the platform's name starts.
  std::string_view platform;
  DeviceKind kind;
  CodeFormat format;
  const char *release;
};

constexpr TriedDriver tried_drivers[] = {
    {"Portable Computing Language", DeviceKind::cpu, CodeFormat::spirv, "PoCL 7.1"},
    {"Portable Computing Language", DeviceKind::cpu, CodeFormat::opencl_c, "PoCL 7.1"},
    {"NVIDIA", DeviceKind::gpu, CodeFormat::ptx, "driver 580, with an H100 and an H200"},
    {"NVIDIA", DeviceKind::gpu, CodeFormat::opencl_c, "driver 580, with an H100 and an H200"},
    {"Intel(R) OpenCL", DeviceKind::cpu, CodeFormat::spirv, "Intel's CPU runtime 2024.2"},
    {"Intel(R) OpenCL", DeviceKind::cpu, CodeFormat::opencl_c, "Intel's CPU runtime 2024.2"},
    {"Oclgrind", DeviceKind::gpu, CodeFormat::opencl_c, "Oclgrind 21.10"},
    {"rusticl", DeviceKind::cpu, CodeFormat::spirv, "Mesa 25.0, with llvmpipe"},
    {"rusticl", DeviceKind::cpu, CodeFormat::opencl_c, "Mesa 22.3, with llvmpipe"},
};

} // namespace

std::string target_of(const Device &device) {
  const CodeFormat format = device.written_format();
  return format == CodeFormat::spirv ? "SPIR-V" : format == CodeFormat::ptx ? "PTX" : "OpenCL C";
}

std::string experience_with(const Device &device) {
  for (const TriedDriver &tried : tried_drivers)
    if (device.platform.starts_with(tried.platform) && device.kind == tried.kind &&
        device.written_format() == tried.format)
      return std::string("that has been run on ") + tried.release;
  return "that has never been run on this driver, so check programs with `kweld run --verify`";
}

} // namespace kweld::cli
