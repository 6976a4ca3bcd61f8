#include "runtime/frontends/layer/enqueue.h"

namespace kweld::layer {
namespace {

cl_command_queue create_queue(auto create, cl_context context, auto... rest) {
  cl_command_queue handle = create(context, rest...);
  const auto owner = layer->contexts.find(context);
  if (!owner || !handle)
    return handle;
  layer->queues.add(handle, std::make_shared<QueueState>(owner, handle));
  const Lock lock(*owner);
  // The new queue may read what the program believes that the first has finished.
  if (++owner->queue_count > 1 && settings().defer_finish)
    owner->flush_all(create.name);
  return handle;
}

/// It leaves an earlier failure for another call to report.
cl_int CL_API_CALL flush_held(cl_command_queue handle) {
  if (QueueState *queue = observed_queue(handle)) {
    const Lock lock(*queue->context);
    queue->recorder.flush("clFlush");
  }
  return next().clFlush(handle);
}

/// Another queue could see the buffers, and a kernel could reach shared memory through an address
/// that it loads.
bool defer_finish(QueueState &queue) {
  const ContextState &context = *queue.context;
  return context.queue_count == 1 && context.pointers.empty() && !queue.passes_through &&
         queue.recorder.defer_finish();
}

/// Whatever the driver has is waited for in any case, such as a read that did not block.
cl_int CL_API_CALL finish_queue(cl_command_queue handle) {
  cl_int failure = CL_SUCCESS;
  if (QueueState *queue = observed_queue(handle)) {
    const Lock lock(*queue->context);
    if (!defer_finish(*queue))
      queue->recorder.flush("clFinish");
    failure = take_failure(*queue);
  }
  const cl_int status = next().clFinish(handle);
  return status == CL_SUCCESS ? failure : status;
}

cl_int CL_API_CALL retain_queue(cl_command_queue handle) {
  if (QueueState *queue = layer->queues.peek(handle))
    if (const Lock lock(*queue->context); queue->spare_references > 0) {
      --queue->spare_references;
      layer->queues.retain(handle);
      return CL_SUCCESS;
    }
  return retain_object<&Layer::queues>(next().clRetainCommandQueue, handle);
}

/// Wrappers retain and release a queue around every launch, and each release flushes the driver's
/// queue. While launches are held that is owed until they are issued, and the reference is kept.
cl_int CL_API_CALL release_queue(cl_command_queue handle) {
  std::size_t spare = 0;
  if (QueueState *queue = layer->queues.peek(handle)) {
    ContextState &context = *queue->context;
    const Lock lock(context);
    if (auto [released, was_last] = layer->queues.release(handle); was_last) {
      queue->recorder.flush("clReleaseCommandQueue");
      --context.queue_count;
      context.await_finished();
      queue->self = queue->events_in_use > 0 ? released : nullptr;
      context.retired.push_back(std::move(released));
    } else if (queue->recorder.defer_implied_flush()) {
      ++queue->spare_references;
      return CL_SUCCESS;
    }
    spare = std::exchange(queue->spare_references, 0);
  }
  for (; spare > 0; --spare)
    next().clReleaseCommandQueue(handle);
  return next().clReleaseCommandQueue(handle);
}

cl_int CL_API_CALL set_queue_property(cl_command_queue handle, cl_command_queue_properties changed,
                                      cl_bool enable, cl_command_queue_properties *before) {
  if (QueueState *queue = layer->queues.peek(handle)) {
    const Lock lock(*queue->context);
    queue->recorder.flush("clSetCommandQueueProperty");
    queue->context->await_finished();
    queue->passes_through = true;
  }
  return next().clSetCommandQueueProperty(handle, changed, enable, before);
}

} // namespace

void add_queue_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clCreateCommandQueue, create_queue);
  KWELD_INTERCEPT(table, clCreateCommandQueueWithProperties, create_queue);
  KWELD_INTERCEPT_EXTENSION(clCreateCommandQueueWithPropertiesKHR, create_queue);
  table.clRetainCommandQueue = retain_queue;
  table.clReleaseCommandQueue = release_queue;
  table.clSetCommandQueueProperty = set_queue_property;

  table.clFinish = finish_queue;
  table.clFlush = flush_held;
}

} // namespace kweld::layer
