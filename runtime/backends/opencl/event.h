#pragma once

#include "runtime/backends/opencl/handle.h"
#include "runtime/execute/backend.h"

namespace kweld::opencl {

DriverEventPtr wrap_event(EventHandle handle);

} // namespace kweld::opencl
