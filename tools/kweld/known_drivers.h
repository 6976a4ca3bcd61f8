#pragma once

#include "runtime/model/device.h"

namespace kweld::cli {

/// "SPIR-V", "PTX" or "OpenCL C", for a device that takes one.
std::string target_of(const Device &device);
/// Whether that target has ever run on the device's driver. docs/drivers.md says the same.
std::string experience_with(const Device &device);

} // namespace kweld::cli
