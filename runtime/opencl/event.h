#pragma once

#include "runtime/engine/backend.h"
#include "runtime/opencl/handle.h"

namespace kweld::opencl {

DriverEventPtr wrap_event(EventHandle handle);

} // namespace kweld::opencl
