// The device on which the C and C++ programs run.
#pragma once

#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(cl_int status) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "OpenCL error %d\n", status);
  exit(1);
}

// NOLINTBEGIN(modernize-use-nullptr): C includes this too.
// The first GPU, else the first device.
static inline cl_device_id best_device(void) {
  enum { most_platforms = 16 };
  cl_platform_id platforms[most_platforms];
  cl_uint count = 0;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(most_platforms, platforms, &count));
  for (cl_uint i = 0; i < count && i < most_platforms; ++i)
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
      return device;
  check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  return device;
}
// NOLINTEND(modernize-use-nullptr)
