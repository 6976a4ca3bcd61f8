#pragma once

#include "runtime/model/device.h"

#include <llvm/ADT/StringRef.h>

namespace kweld::jit {

/// The macros that the device's own compiler defines after the build options, and ours does not.
std::string driver_definitions(const Device &device);

/// Whether the device's own compiler may predefine this macro otherwise than ours does.
/// `value_matters` is false where the source only asks whether it is defined.
bool driver_may_differ_on(llvm::StringRef macro, bool value_matters, const Device &device);

} // namespace kweld::jit
