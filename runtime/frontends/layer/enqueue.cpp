#include "runtime/frontends/layer/enqueue.h"

namespace kweld::layer {

/// A batch starts after all that any of its launches waits for. That is harmless unless an event
/// fails, or waits in turn for the program, which may be waiting for an earlier launch.
bool gather_waits(QueueState &queue, const Enqueue &enqueue, std::vector<DriverEventPtr> &after) {
  ContextState &context = *queue.context;
  if ((enqueue.wait_count == 0) != (enqueue.wait_list == nullptr))
    return false;
  for (cl_event event : std::span(enqueue.wait_list, enqueue.wait_count)) {
    Proxy *proxy = layer->proxies.peek(event);
    if (proxy && &proxy->context() != &context)
      return false;
    if (proxy && &proxy->queue() == &queue && proxy->failure() == CL_SUCCESS)
      continue;
    if (proxy)
      event = proxy->for_driver("a wait on another queue");
    if (!event ||
        query_value<cl_context>(next().clGetEventInfo, event, CL_EVENT_CONTEXT) != context.handle)
      return false;
    const auto status =
        query_value<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status == CL_COMPLETE)
      continue;
    const bool implied = (queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0 &&
                         query_value<cl_command_queue>(next().clGetEventInfo, event,
                                                       CL_EVENT_COMMAND_QUEUE) == queue.handle;
    if (status < 0 || (!implied && context.may_wait_for_program()))
      return false;
    if (!implied)
      after.push_back(opencl::adopt_event(context.engine->context(), event));
  }
  return true;
}

bool record_command(QueueState &queue, const Enqueue &enqueue) {
  return queue.recorder.record(enqueue.call, [&](Command &command, record::Position position) {
    if (!gather_waits(queue, enqueue, command.after))
      return false;
    Proxy *proxy = enqueue.event ? Proxy::make(queue, command.type, position) : nullptr;
    if (proxy)
      *enqueue.event = proxy->handle();
    command.event = proxy;
    return proxy || !enqueue.event;
  });
}

cl_int take_failure(QueueState &queue) {
  const std::optional<Error> failure = queue.recorder.take_failure();
  return failure ? status_of(*failure) : CL_SUCCESS;
}

cl_int flush_queue(cl_command_queue handle, std::string_view call) {
  QueueState *queue = observed_queue(handle);
  if (!queue)
    return CL_SUCCESS;
  const Lock lock(*queue->context);
  queue->recorder.flush(call);
  return take_failure(*queue);
}

bool is_usable(Storage &storage, const QueueState &queue) {
  return storage.session == queue.context.get() &&
         (storage.origin == 0 || storage.origin % queue.context->buffer_alignment == 0);
}

std::optional<Region> region_of(const QueueState &queue, cl_mem buffer, std::size_t offset,
                                std::size_t size) {
  const MemoryState *memory = layer->memories.peek(buffer);
  if (!memory || !memory->storage || !is_usable(*memory->storage, queue))
    return std::nullopt;
  return part_of(*memory->storage, offset, size);
}

} // namespace kweld::layer
