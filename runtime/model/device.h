#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace kweld {

enum class DeviceKind : std::uint8_t { cpu, gpu, other };
enum class CodeFormat : std::uint8_t { spirv, ptx, none, opencl_c };

/// All that the compiler knows of a device. Its digest is part of every cache key.
struct Device {
  std::string backend; ///< "opencl" or "level_zero".
  std::string platform;
  std::string name;
  std::string driver_version;
  DeviceKind kind = DeviceKind::other;
  std::uint32_t vendor_id = 0;
  /// The lowest level of code that its driver takes.
  CodeFormat format = CodeFormat::none;
  /// The newest SPIR-V version taken (14 is 1.4), or the compute capability (90 is sm_90).
  std::uint32_t format_version = 0;
  std::uint32_t opencl_version = 120;
  /// Extensions and OpenCL C features, separated by spaces.
  std::string extensions;
  /// Whether the driver's own compiler turns `a * b + c` into one fused operation.
  bool contracts_multiply_add = true;
  std::uint32_t compute_units = 1;
  std::uint64_t max_group_size = 1;
  std::array<std::uint64_t, 3> max_group_extent{1, 1, 1};
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t max_parameter_bytes = 1024;
  std::uint64_t cache_bytes = 0;
  std::uint8_t address_bits = 64;
  /// What `KWELD_TARGET` asks for in place of `format`.
  std::optional<CodeFormat> chosen_format;

  [[nodiscard]] CodeFormat written_format() const { return chosen_format.value_or(format); }
};

/// Code that a driver loads without the compiler's help.
struct DeviceCode {
  CodeFormat format = CodeFormat::none;
  std::string bytes;
  std::string build_options;
};

} // namespace kweld
