#include "test/clients/timed/stopwatch.h"

#include <CL/cl_layer.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

cl_icd_dispatch below;
cl_icd_dispatch table;
[[gnu::tls_model("initial-exec")]] thread_local Seconds in_driver;
/// The part of a Lap's own cost that falls outside its two readings of the clock.
Seconds unseen;

/// Laps may nest, as when the driver runs a callback.
struct Lap {
  ~Lap() { in_driver = before + (Clock::now() - start) + unseen; }

  Seconds before = in_driver;
  Clock::time_point start = Clock::now();
};

Seconds measure_unseen() {
  constexpr int laps = 1000;
  Seconds least = Seconds::max();
  for (int trial = 0; trial < 9; ++trial) {
    const auto start = Clock::now();
    for (int i = 0; i < laps; ++i)
      const Lap lap;
    least = std::min<Seconds>(least, (Clock::now() - start - in_driver) / laps);
    in_driver = {};
  }
  return least;
}

template <auto entry, class Result, class... Arguments> Result timed(Arguments... arguments) {
  const Lap lap;
  return (below.*entry)(arguments...);
}

template <auto... entries> void time_calls() { ((table.*entries = timed<entries>), ...); }

} // namespace

void install_stopwatch() {
  Dl_info self{};
  dladdr(&table, &self);
  const char *others = std::getenv("OPENCL_LAYERS");
  const std::string layers = self.dli_fname + (others ? ":" + std::string(others) : "");
  setenv("OPENCL_LAYERS", layers.c_str(), 1);
  unseen = measure_unseen();
}

double seconds_in_driver() { return in_driver.count(); }

extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name,
                                                                            std::size_t room,
                                                                            void *value,
                                                                            std::size_t *size_ret) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && room < sizeof(version)))
    return CL_INVALID_VALUE;
  if (value)
    std::memcpy(value, &version, sizeof(version));
  if (size_ret)
    *size_ret = sizeof(version);
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL
clInitLayer(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *entries_ret,
            const cl_icd_dispatch **table_ret) {
  *entries_ret = std::min<cl_uint>(entries, sizeof(table) / sizeof(void *));
  std::memcpy(&below, driver, *entries_ret * sizeof(void *));
  table = below;
  // A call that is not listed counts against the layers above.
  using D = cl_icd_dispatch;
  time_calls<&D::clSetKernelArg, &D::clEnqueueNDRangeKernel, &D::clFlush, &D::clFinish,
             &D::clEnqueueMarkerWithWaitList, &D::clEnqueueBarrierWithWaitList,
             &D::clEnqueueCopyBuffer, &D::clEnqueueFillBuffer, &D::clEnqueueReadBuffer,
             &D::clWaitForEvents, &D::clGetEventInfo, &D::clGetEventProfilingInfo,
             &D::clSetEventCallback, &D::clCreateUserEvent, &D::clSetUserEventStatus,
             &D::clRetainEvent, &D::clReleaseEvent, &D::clCreateBuffer, &D::clRetainMemObject,
             &D::clReleaseMemObject, &D::clRetainKernel, &D::clReleaseKernel>();
  *table_ret = &table;
  return CL_SUCCESS;
}
