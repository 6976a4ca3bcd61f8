#pragma once

#include "runtime/model/device.h"

#include <llvm/ADT/StringRef.h>

namespace kweld::jit {

/// Whether the device's own compiler may predefine this macro otherwise than ours does.
/// `value_matters` is false where the source only asks whether it is defined.
bool driver_may_differ_on(llvm::StringRef macro, bool value_matters, const Device &device);

} // namespace kweld::jit
