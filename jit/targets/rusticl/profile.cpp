#include "runtime/model/profile.h"

namespace kweld::targets::rusticl {

bool adapt(const Device &device, Profile &) { return device.platform == "rusticl"; }

} // namespace kweld::targets::rusticl
