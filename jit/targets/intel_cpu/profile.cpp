#include "runtime/model/profile.h"

namespace kweld::targets::intel_cpu {

bool adapt(const Device &device, Profile &profile) {
  if (device.kind != DeviceKind::cpu || !device.platform.starts_with("Intel"))
    return false;
  profile.images.keeps_floats = true;
  return true;
}

} // namespace kweld::targets::intel_cpu
