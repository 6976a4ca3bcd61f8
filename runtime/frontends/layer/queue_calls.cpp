#include "runtime/frontends/layer/enqueue.h"

namespace kweld::layer {
namespace {

cl_command_queue create_queue(auto create, cl_context context, auto... rest) {
  cl_command_queue handle = create(context, rest...);
  if (auto owner = layer->contexts.find(context); owner && handle)
    layer->queues.add(handle, std::make_shared<QueueState>(std::move(owner), handle));
  return handle;
}

/// For calls without a wait list, which leave an earlier failure for another to report.
cl_int flush_and_forward(auto callee, cl_command_queue handle, auto... rest) {
  if (QueueState *queue = observed_queue(handle)) {
    const Lock lock(*queue->context);
    queue->recorder.flush(callee.name);
  }
  return callee(handle, rest...);
}

cl_int CL_API_CALL finish_queue(cl_command_queue handle) {
  const cl_int failure = flush_queue(handle, "clFinish");
  const cl_int status = next().clFinish(handle);
  return status == CL_SUCCESS ? failure : status;
}

cl_int CL_API_CALL release_queue(cl_command_queue handle) {
  if (QueueState *queue = layer->queues.peek(handle)) {
    ContextState &context = *queue->context;
    const Lock lock(context);
    if (auto [released, was_last] = layer->queues.release(handle); was_last) {
      queue->recorder.flush("clReleaseCommandQueue");
      queue->self = queue->events_in_use > 0 ? released : nullptr;
      context.retired.push_back(std::move(released));
    } else {
      queue->recorder.note_implied_flush();
    }
  }
  return next().clReleaseCommandQueue(handle);
}

cl_int CL_API_CALL set_queue_property(cl_command_queue handle, cl_command_queue_properties changed,
                                      cl_bool enable, cl_command_queue_properties *before) {
  if (QueueState *queue = layer->queues.peek(handle)) {
    const Lock lock(*queue->context);
    queue->recorder.flush("clSetCommandQueueProperty");
    queue->passes_through = true;
  }
  return next().clSetCommandQueueProperty(handle, changed, enable, before);
}

} // namespace

void add_queue_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clCreateCommandQueue, create_queue);
  KWELD_INTERCEPT(table, clCreateCommandQueueWithProperties, create_queue);
  KWELD_INTERCEPT_EXTENSION(clCreateCommandQueueWithPropertiesKHR, create_queue);
  KWELD_INTERCEPT(table, clRetainCommandQueue, retain_object<&Layer::queues>);
  table.clReleaseCommandQueue = release_queue;
  table.clSetCommandQueueProperty = set_queue_property;

  table.clFinish = finish_queue;
  KWELD_INTERCEPT(table, clFlush, flush_and_forward);
  KWELD_INTERCEPT(table, clEnqueueMarker, flush_and_forward);
  KWELD_INTERCEPT(table, clEnqueueBarrier, flush_and_forward);
  KWELD_INTERCEPT(table, clEnqueueMarkerWithWaitList, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueBarrierWithWaitList, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueWaitForEvents, forward_in_order);
}

} // namespace kweld::layer
