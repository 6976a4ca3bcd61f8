#include "runtime/frontends/layer/host_code.h"

#include "runtime/config/settings.h"

#include <thread>

namespace kweld::layer {
namespace {

/// One that has not ended is reason enough to take care, so those behind it can wait their turn.
void forget_ended_host_commands(Layer &layer) {
  for (auto &commands = layer.host_commands; !commands.empty(); commands.pop_front()) {
    cl_event event = commands.front();
    if (ask<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE)
      return;
    layer.afterwards.emplace_back([event] { next().clReleaseEvent(event); });
  }
}

} // namespace

bool waits_for_trials() {
  static const bool waits = settings().verify || (settings().trial && holds_every_launch());
  return waits;
}

void run_callback(std::function<void()> callback) {
  if (waits_for_trials())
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
