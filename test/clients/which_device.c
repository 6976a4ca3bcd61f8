// Prints "gpu" or "cpu" for the device that the programs here choose, and then its name.
#include "device.h"

int main(void) {
  cl_device_id device = best_device();
  cl_device_type type = 0;
  char name[1024];
  check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL));
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL));
  printf("%s %s", type == CL_DEVICE_TYPE_GPU ? "gpu" : "cpu", name);
  return 0;
}
