#pragma once

#include "runtime/backends/opencl/driver.h"

namespace kweld::layer {

/// Notes an SVM or USM pointer that the driver has accepted as an argument.
void note_pointer_argument(cl_kernel kernel, cl_uint index, const void *address);

} // namespace kweld::layer
