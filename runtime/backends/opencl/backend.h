#pragma once

#include "runtime/execute/backend.h"

namespace kweld::opencl {

/// The OpenCL back end, over the ICD loader. It loads nothing until it is asked for its devices.
std::shared_ptr<Backend> make_backend();

} // namespace kweld::opencl
