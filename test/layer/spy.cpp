#include "test/layer/spy.h"

#include <CL/cl_layer.h>

#include <cstring>

extern "C" {
[[gnu::visibility("default")]] kweld::test::Spy kweld_spy;
}

namespace {

cl_icd_dispatch driver;
cl_icd_dispatch spying;

cl_int peek(cl_command_queue queue, cl_mem buffer, std::size_t size, void *bytes, cl_event after) {
  return driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 1, &after, nullptr);
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t room, void *value,
                       std::size_t *size_ret) {
  const cl_int status = driver.clGetDeviceInfo(device, name, room, value, size_ret);
  if (name == CL_DEVICE_GLOBAL_MEM_SIZE && value && kweld_spy.global_memory != 0)
    *static_cast<cl_ulong *>(value) = kweld_spy.global_memory;
  return status;
}

} // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, std::size_t,
                                                                void *value, std::size_t *) {
  if (name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  *static_cast<cl_layer_api_version *>(value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint, const cl_icd_dispatch *below,
                                                             cl_uint *entries,
                                                             const cl_icd_dispatch **table) {
  driver = *below;
  spying.clEnqueueNDRangeKernel = [](auto... arguments) {
    const cl_int failure = kweld_spy.launch_failure;
    const cl_int status =
        failure != CL_SUCCESS ? failure : driver.clEnqueueNDRangeKernel(arguments...);
    kweld_spy.launches += status == CL_SUCCESS ? 1 : 0;
    return status;
  };
  spying.clEnqueueFillBuffer = [](auto... arguments) {
    ++kweld_spy.transfers;
    return driver.clEnqueueFillBuffer(arguments...);
  };
  spying.clEnqueueCopyBuffer = [](auto... arguments) {
    ++kweld_spy.transfers;
    return driver.clEnqueueCopyBuffer(arguments...);
  };
  spying.clGetDeviceInfo = get_device_info;
  spying.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char *name) {
    return std::strcmp(name, kweld::test::peek_extension) == 0
               ? reinterpret_cast<void *>(peek)
               : driver.clGetExtensionFunctionAddressForPlatform(platform, name);
  };
  *entries = sizeof(spying) / sizeof(void *);
  *table = &spying;
  return CL_SUCCESS;
}
