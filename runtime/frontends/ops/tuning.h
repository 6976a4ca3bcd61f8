#pragma once

#include "runtime/execute/schedule.h"

#include <kweld/device.hpp>

namespace kweld::detail {

/// For `kweld tune` and the tests, which cannot otherwise reach the engine inside the library.
KWELD_API void try_schedule(const device &target, const Schedule &schedule);

} // namespace kweld::detail
