#pragma once

#include "runtime/model/device.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kweld::jit {

inline constexpr const char *exact_division_option = "-cl-fp32-correctly-rounded-divide-sqrt";

inline bool is_pocl(const Device &device) {
  return device.platform.starts_with("Portable Computing Language");
}

inline bool is_nvidia(const Device &device) { return device.format == CodeFormat::ptx; }

/// Whether unfused kernels come from the driver's own compiler, which ours must then agree with.
inline bool driver_compiles_source(const Device &device) { return device.backend != "level_zero"; }

inline bool has_extension(const Device &device, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(device.extensions, ' '), name);
}

} // namespace kweld::jit
