#include "runtime/frontends/layer/enqueue.h"
#include "runtime/frontends/layer/entry_points.h"

namespace kweld::layer {
namespace {

cl_command_queue follow_queue(cl_context context, cl_command_queue handle) {
  if (auto owner = layer->contexts.find(context); owner && handle)
    layer->queues.add(handle, std::make_shared<QueueState>(std::move(owner), handle));
  return handle;
}

cl_command_queue CL_API_CALL create_queue_khr(cl_context context, cl_device_id device,
                                              const cl_queue_properties_khr *properties,
                                              cl_int *status) {
  const auto create = reinterpret_cast<clCreateCommandQueueWithPropertiesKHR_fn>(
      driver_extension(context, "clCreateCommandQueueWithPropertiesKHR"));
  if (create)
    return follow_queue(context, create(context, device, properties, status));
  return refuse_creation(status);
}

void flush_queue(cl_command_queue handle, std::string_view call) {
  if (QueueState *queue = attentive_queue(handle)) {
    const Lock lock(*queue->context);
    queue->recorder.flush(call);
  }
}

cl_int CL_API_CALL finish_queue(cl_command_queue handle) {
  const cl_int failure = make_way(handle, "clFinish");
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
    queue->left_alone = true;
  }
  return next().clSetCommandQueueProperty(handle, changed, enable, before);
}

} // namespace

void add_queue_calls(opencl::Dispatch &table) {
  table.clCreateCommandQueue = [](cl_context context, auto... rest) {
    return follow_queue(context, next().clCreateCommandQueue(context, rest...));
  };
  table.clCreateCommandQueueWithProperties = [](cl_context context, auto... rest) {
    return follow_queue(context, next().clCreateCommandQueueWithProperties(context, rest...));
  };
  table.clRetainCommandQueue =
      retain_object<&Layer::queues, &opencl::Dispatch::clRetainCommandQueue>;
  table.clReleaseCommandQueue = release_queue;
  table.clSetCommandQueueProperty = set_queue_property;

  table.clFinish = finish_queue;
  table.clFlush = [](cl_command_queue handle) {
    flush_queue(handle, "clFlush");
    return next().clFlush(handle);
  };
  table.clEnqueueMarker = [](cl_command_queue handle, cl_event *event) {
    flush_queue(handle, "clEnqueueMarker");
    return next().clEnqueueMarker(handle, event);
  };
  table.clEnqueueBarrier = [](cl_command_queue handle) {
    flush_queue(handle, "clEnqueueBarrier");
    return next().clEnqueueBarrier(handle);
  };
  KWELD_FORWARD_IN_ORDER(table, clEnqueueMarkerWithWaitList);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueBarrierWithWaitList);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueWaitForEvents);
}

void *queue_extension(std::string_view name) {
  return name == "clCreateCommandQueueWithPropertiesKHR" ? address_of(create_queue_khr) : nullptr;
}

} // namespace kweld::layer
