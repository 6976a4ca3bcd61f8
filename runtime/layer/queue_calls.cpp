#include "runtime/layer/enqueue.h"
#include "runtime/layer/entry_points.h"

namespace kweld::layer {
namespace {

cl_command_queue follow_queue(cl_context context, cl_command_queue handle) {
  const Locked layer;
  if (auto owner = layer->contexts.find(context); owner && handle)
    layer->queues.add(handle, std::make_shared<Recorder>(handle, std::move(owner)));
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

/// Null for a queue that we do not know.
std::shared_ptr<Recorder> flush_queue(Layer &layer, cl_command_queue handle,
                                      std::string_view call) {
  auto queue = layer.queues.find(handle);
  if (queue)
    queue->flush(layer, call);
  return queue;
}

cl_int CL_API_CALL finish_queue(cl_command_queue handle) {
  cl_int failure = CL_SUCCESS;
  if (const Locked layer; const auto queue = flush_queue(*layer, handle, "clFinish"))
    failure = queue->take_failure();
  const cl_int status = next().clFinish(handle);
  return status == CL_SUCCESS ? failure : status;
}

/// Releasing a queue flushes it, but only the last release need cut a batch: wrappers retain and
/// release a queue around every launch, and the watchdog sees to progress.
cl_int CL_API_CALL release_queue(cl_command_queue handle) {
  {
    const Locked layer;
    if (auto [queue, was_last] = layer->queues.release(handle); was_last) {
      queue->flush(*layer, "clReleaseCommandQueue");
      layer->retired.push_back(std::move(queue));
    }
  }
  return next().clReleaseCommandQueue(handle);
}

cl_int CL_API_CALL set_queue_property(cl_command_queue handle, cl_command_queue_properties changed,
                                      cl_bool enable, cl_command_queue_properties *before) {
  if (const Locked layer;
      const auto queue = flush_queue(*layer, handle, "clSetCommandQueueProperty"))
    queue->leave_alone();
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
    flush_queue(*Locked(), handle, "clFlush");
    return next().clFlush(handle);
  };
  table.clEnqueueMarker = [](cl_command_queue handle, cl_event *event) {
    flush_queue(*Locked(), handle, "clEnqueueMarker");
    return next().clEnqueueMarker(handle, event);
  };
  table.clEnqueueBarrier = [](cl_command_queue handle) {
    flush_queue(*Locked(), handle, "clEnqueueBarrier");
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
