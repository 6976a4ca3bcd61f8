#pragma once

#include "runtime/frontends/layer/layer.h"

// Where a driver's own thread runs the program's code, which may call OpenCL or wait for the host.

namespace kweld::layer {

/// For a driver's thread. While trials are waited for, that thread must not ask for the lock, and
/// the callback gets another.
void run_callback(std::function<void()> callback);

/// `enqueue(event)` issues a command that runs the program's code. Until it ends, it counts as an
/// open user event.
cl_int enqueue_host_code(cl_command_queue handle, cl_event *event,
                         const std::function<cl_int(cl_event *)> &enqueue);

} // namespace kweld::layer
