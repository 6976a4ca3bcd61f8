#include "runtime/frontends/layer/callbacks.h"
#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/proxy.h"

namespace kweld::layer {
namespace {

cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events) {
  return next().clWaitForEvents(count, WaitList(count, events, "clWaitForEvents").events());
}

cl_int CL_API_CALL retain_event(cl_event event) {
  if (Proxy *proxy = layer->proxies.peek(event)) {
    const Lock lock(proxy->context());
    proxy->retain();
    return CL_SUCCESS;
  }
  return next().clRetainEvent(event);
}

cl_int CL_API_CALL release_event(cl_event event) {
  if (Proxy *proxy = layer->proxies.peek(event)) {
    const Lock lock(proxy->context());
    proxy->release();
    return CL_SUCCESS;
  }
  // It can never be set now, so what waits for it will never run.
  if (layer->user_events.peek(event) &&
      query_value<cl_uint>(next().clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT) == 1)
    layer->user_events.release(event);
  return next().clReleaseEvent(event);
}

cl_int status_in_driver(Proxy &issued) {
  return query_value<cl_int>(next().clGetEventInfo, issued.for_driver({}),
                             CL_EVENT_COMMAND_EXECUTION_STATUS);
}

cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, std::size_t room, void *value,
                                  std::size_t *size_ret) {
  const auto give = [&](auto known) {
    return answer(&known, sizeof(known), room, value, size_ret);
  };
  if (Proxy *proxy = layer->proxies.peek(event)) {
    const Lock lock(proxy->context());
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return give(proxy->queue().handle);
    case CL_EVENT_COMMAND_TYPE:
      return give(proxy->type());
    case CL_EVENT_REFERENCE_COUNT:
      return give(proxy->references());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      if (proxy->counts_as_finished())
        return give(proxy->is_held() ? CL_COMPLETE
                                     : std::min(status_in_driver(*proxy), CL_COMPLETE));
      if (proxy->is_held() && !proxy->is_polled())
        return give(cl_int{CL_QUEUED});
      event = proxy->for_driver("clGetEventInfo");
    }
  } else if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    note_wait(event, "clGetEventInfo");
  }
  return next().clGetEventInfo(event, name, room, value, size_ret);
}

cl_int CL_API_CALL get_event_timing(cl_event event, cl_profiling_info name, std::size_t room,
                                    void *value, std::size_t *size_ret) {
  EventPtr timing;
  bool is_finished = false;
  bool is_marker = false;
  if (Proxy *proxy = layer->proxies.peek(event)) {
    const Lock lock(proxy->context());
    event = proxy->for_driver("clGetEventProfilingInfo");
    timing = proxy->timing();
    is_finished = proxy->counts_as_finished();
    is_marker = proxy->type() == CL_COMMAND_MARKER || proxy->type() == CL_COMMAND_BARRIER;
  }
  if (is_finished && timing)
    next().clWaitForEvents(1, &event);
  // The batch's event decides whether the query is valid, and whether it comes too soon.
  const cl_int status = next().clGetEventProfilingInfo(event, name, room, value, size_ret);
  if (status != CL_SUCCESS || !timing)
    return status;
  const auto times = timing->timestamps();
  if (!times)
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_ulong started = is_marker ? times->ended : times->started;
  const cl_ulong time = name == CL_PROFILING_COMMAND_QUEUED   ? times->queued
                        : name == CL_PROFILING_COMMAND_SUBMIT ? times->submitted
                        : name == CL_PROFILING_COMMAND_START  ? started
                                                              : times->ended;
  return answer(&time, sizeof(time), room, value, size_ret);
}

cl_int CL_API_CALL set_event_callback(cl_event event, cl_int status,
                                      void(CL_CALLBACK *function)(cl_event, cl_int, void *),
                                      void *data) {
  if (Proxy *proxy = layer->proxies.peek(event)) {
    const Lock lock(proxy->context());
    if (!function || status < CL_COMPLETE || status > CL_SUBMITTED)
      return CL_INVALID_VALUE;
    proxy->add_callback({status, function, data});
    return CL_SUCCESS;
  }
  if (!function || !record::waits_for_trials())
    return next().clSetEventCallback(event, status, function, data);
  const auto relay = [=](cl_event handle, cl_int reached) {
    next().clRetainEvent(handle);
    run_callback([=] {
      function(handle, reached, data);
      next().clReleaseEvent(handle);
    });
  };
  return set_callback<cl_event, cl_int>(relay, next().clSetEventCallback, event, status);
}

cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status) {
  cl_event event = next().clCreateUserEvent(context, status);
  if (auto owner = layer->contexts.find(context); owner && event)
    layer->user_events.add(event, std::make_shared<OpenUserEvent>(std::move(owner)));
  return event;
}

cl_int CL_API_CALL set_user_event_status(cl_event event, cl_int status) {
  if (layer->proxies.peek(event))
    return CL_INVALID_EVENT;
  if (const auto open = layer->user_events.find(event); open && status <= CL_COMPLETE) {
    const Lock lock(*open->context);
    // A failure spreads to the commands behind it, so the driver must have them first.
    if (status < CL_COMPLETE)
      open->context->flush_all("clSetUserEventStatus");
    layer->user_events.release(event);
  }
  return next().clSetUserEventStatus(event, status);
}

} // namespace

void add_event_calls(opencl::Dispatch &table) {
  table.clWaitForEvents = wait_for_events;
  table.clRetainEvent = retain_event;
  table.clReleaseEvent = release_event;
  table.clGetEventInfo = get_event_info;
  table.clGetEventProfilingInfo = get_event_timing;
  table.clSetEventCallback = set_event_callback;
  table.clCreateUserEvent = create_user_event;
  table.clSetUserEventStatus = set_user_event_status;
}

} // namespace kweld::layer
