#pragma once

#include "jit/targets/target.h"

namespace kweld::jit {

std::unique_ptr<Target> target_for(const Device &device);

} // namespace kweld::jit
