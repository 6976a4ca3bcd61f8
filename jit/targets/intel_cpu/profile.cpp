#include "runtime/model/profile.h"

namespace kweld::targets::intel_cpu {

bool adapt(const Device &device, Profile &) {
  return device.kind == DeviceKind::cpu && device.platform.starts_with("Intel");
}

} // namespace kweld::targets::intel_cpu
