#pragma once

#include "device.h"

#include <vector>

using Range = std::vector<std::size_t>;

template <class... Args>
void launch(cl_command_queue queue, cl_kernel kernel, const Range &global, const Range &local,
            Args... args) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof args, &args)), ...);
  check(clEnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(),
                               local.empty() ? nullptr : local.data(), 0, nullptr, nullptr));
}
