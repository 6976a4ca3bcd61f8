#include "runtime/layer/host_code.h"

#include "runtime/engine/settings.h"

#include <thread>

namespace kweld::layer {
namespace {

void forget_ended_host_commands(Layer &layer) {
  std::erase_if(layer.host_commands, [&](cl_event event) {
    if (ask<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE)
      return false;
    layer.afterwards.emplace_back([event] { next().clReleaseEvent(event); });
    return true;
  });
}

} // namespace

bool relays_callbacks() { return settings().verify; }

void run_callback(std::function<void()> callback) {
  if (relays_callbacks())
    std::thread(std::move(callback)).detach();
  else
    callback();
}

cl_int enqueue_host_code(cl_event *event, const std::function<cl_int(cl_event *)> &enqueue) {
  cl_event own = nullptr;
  if (const cl_int status = enqueue(&own); status != CL_SUCCESS)
    return status;
  if (event)
    next().clRetainEvent(*event = own);
  const Locked layer;
  forget_ended_host_commands(*layer);
  layer->host_commands.push_back(own);
  return CL_SUCCESS;
}

bool may_wait_for_program(Layer &layer) {
  forget_ended_host_commands(layer);
  return !layer.open_user_events.empty() || !layer.host_commands.empty();
}

} // namespace kweld::layer
