#include "runtime/frontends/layer/host_code.h"

#include "runtime/record/mode.h"

#include <thread>

namespace kweld::layer {

void run_callback(std::function<void()> callback) {
  if (record::waits_for_trials())
    std::thread(std::move(callback)).detach();
  else
    callback();
}

cl_int enqueue_host_code(cl_command_queue handle, cl_event *event,
                         const std::function<cl_int(cl_event *)> &enqueue) {
  const QueueState *queue = layer->queues.peek(handle);
  if (!queue)
    return enqueue(event);
  cl_event own = nullptr;
  if (const cl_int status = enqueue(&own); status != CL_SUCCESS)
    return status;
  if (event)
    next().clRetainEvent(*event = own);
  const Lock lock(*queue->context);
  // Asking lets go of those that have ended.
  queue->context->may_wait_for_program();
  queue->context->host_commands.push_back(own);
  return CL_SUCCESS;
}

} // namespace kweld::layer
