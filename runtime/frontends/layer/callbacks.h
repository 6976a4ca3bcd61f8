#pragma once

#include "runtime/backends/opencl/driver.h"
#include "runtime/record/mode.h"

#include <memory>
#include <thread>

// Where a driver's own thread runs the program's code, which may call OpenCL or wait for the host.

namespace kweld::layer {

/// For a driver's thread. While trials are waited for, that thread must not ask for the lock, and
/// the callback gets another.
void run_callback(auto callback) {
  if (record::waits_for_trials())
    std::thread(std::move(callback)).detach();
  else
    callback();
}

/// Has the driver call `callback(Arguments...)` once, through `set(keys..., function, data)`.
template <class... Arguments, class Callback>
cl_int set_callback(Callback callback, auto set, auto... keys) {
  const auto call = [](Arguments... arguments, void *data) {
    const std::unique_ptr<Callback> owned(static_cast<Callback *>(data));
    (*owned)(arguments...);
  };
  auto *passed = new Callback(std::move(callback));
  const cl_int status = set(keys..., call, passed);
  if (status != CL_SUCCESS)
    delete passed;
  return status;
}

} // namespace kweld::layer
