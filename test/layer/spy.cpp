#include "test/layer/spy.h"

#include <CL/cl_layer.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <thread>

extern "C" {
[[gnu::visibility("default")]] kweld::test::Spy kweld_spy;
}

namespace {

cl_icd_dispatch driver;
cl_icd_dispatch spying;
const pthread_t main_thread = pthread_self();

cl_int peek(cl_command_queue queue, cl_mem buffer, std::size_t size, void *bytes, cl_event after) {
  return driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 1, &after, nullptr);
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t room, void *value,
                       std::size_t *size_ret) {
  const cl_int status = driver.clGetDeviceInfo(device, name, room, value, size_ret);
  if (name == CL_DEVICE_GLOBAL_MEM_SIZE && value && kweld_spy.global_memory != 0)
    *static_cast<cl_ulong *>(value) = kweld_spy.global_memory;
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && value && kweld_spy.discrete)
    *static_cast<cl_bool *>(value) = CL_FALSE;
  return status;
}

bool counts(cl_command_queue queue) {
  const std::lock_guard lock(kweld_spy.queues_mutex);
  return kweld_spy.queues.contains(queue);
}

void delay(cl_kernel kernel) {
  if (kweld_spy.fused_delay == 0 && kweld_spy.plain_delay == 0)
    return;
  std::array<char, 64> name{};
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  const bool fused = std::string_view(name.data()).starts_with("kweld");
  std::this_thread::sleep_for(
      std::chrono::milliseconds(fused ? kweld_spy.fused_delay : kweld_spy.plain_delay));
}

template <class... Rest> cl_int launch(cl_command_queue queue, cl_kernel kernel, Rest... rest) {
  const bool counted = counts(queue);
  if (counted || kweld_spy.delays_trials)
    delay(kernel);
  if (!counted)
    return driver.clEnqueueNDRangeKernel(queue, kernel, rest...);
  if (const auto callback = kweld_spy.inside_launch.exchange(nullptr))
    callback();
  for (; kweld_spy.stalled == queue; std::this_thread::yield())
    kweld_spy.stalling = true;
  const cl_int failure = kweld_spy.launch_failure;
  const cl_int status =
      failure != CL_SUCCESS ? failure : driver.clEnqueueNDRangeKernel(queue, kernel, rest...);
  kweld_spy.launches += status == CL_SUCCESS ? 1 : 0;
  return status;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void *value) {
  cl_mem watched = kweld_spy.watched;
  if (watched && value && size == sizeof(cl_mem) && *static_cast<const cl_mem *>(value) == watched)
    ++kweld_spy.watched_arguments;
  return driver.clSetKernelArg(kernel, index, size, value);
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
  spying.clEnqueueNDRangeKernel = launch;
  spying.clEnqueueFillBuffer = [](cl_command_queue queue, auto... rest) {
    kweld_spy.transfers += counts(queue) ? 1 : 0;
    return driver.clEnqueueFillBuffer(queue, rest...);
  };
  spying.clEnqueueCopyBuffer = [](cl_command_queue queue, auto... rest) {
    kweld_spy.transfers += counts(queue) ? 1 : 0;
    return driver.clEnqueueCopyBuffer(queue, rest...);
  };
  spying.clBuildProgram = [](auto... arguments) {
    kweld_spy.builds_on_main_thread += pthread_equal(pthread_self(), main_thread) != 0 ? 1 : 0;
    return driver.clBuildProgram(arguments...);
  };
  spying.clCreateSubBuffer = [](auto... arguments) {
    ++kweld_spy.sub_buffers;
    return driver.clCreateSubBuffer(arguments...);
  };
  spying.clCreateUserEvent = [](auto... arguments) {
    ++kweld_spy.user_events_made;
    return driver.clCreateUserEvent(arguments...);
  };
  spying.clReleaseCommandQueue = [](cl_command_queue queue) {
    ++kweld_spy.queue_releases;
    return driver.clReleaseCommandQueue(queue);
  };
  spying.clSetUserEventStatus = [](auto... arguments) {
    ++kweld_spy.user_events_set;
    return driver.clSetUserEventStatus(arguments...);
  };
  spying.clRetainContext = [](cl_context context) {
    if (kweld_spy.torn_down)
      std::abort();
    return driver.clRetainContext(context);
  };
  spying.clSetKernelArg = set_argument;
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
