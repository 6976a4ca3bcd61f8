#pragma once

#include "runtime/model/device.h"

#include <llvm/ADT/StringExtras.h>

namespace kweld::jit {

/// Whether the device lists the extension or feature.
inline bool has_extension(const Device &device, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(device.extensions, ' '), name);
}

} // namespace kweld::jit
