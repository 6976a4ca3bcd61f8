// Markers and barriers. On an in-order queue they order nothing that was not ordered, so they end
// no batch: the newest held command takes over their waits and their event.
#include "runtime/frontends/layer/enqueue.h"

namespace kweld::layer {
namespace {

bool attach_to_newest(QueueState &queue, const Enqueue &enqueue, cl_command_type type) {
  record::Recorder &recorder = queue.recorder;
  std::vector<DriverEventPtr> after;
  // Gathering may issue, and the driver may then call the program back.
  if (!gather_waits(queue, enqueue, after) || !recorder.is_holding())
    return false;
  const record::Position newest = recorder.next_position() - 1;
  if (!after.empty() && recorder.counts_as_finished(newest))
    return false;
  Proxy *proxy = enqueue.event ? Proxy::make(queue, type, newest) : nullptr;
  if (enqueue.event && !proxy)
    return false;
  if (proxy)
    *enqueue.event = proxy->handle();
  recorder.hold_marker(proxy, after);
  return true;
}

/// `forward` takes the wait list that the driver should see.
cl_int enqueue_marker(const Enqueue &enqueue, cl_command_type type, auto forward) {
  QueueState *queue = observed_queue(enqueue.queue);
  if (queue) {
    const Lock lock(*queue->context);
    record::Recorder &recorder = queue->recorder;
    const bool admitted = recorder.admit_marker();
    if (admitted && recorder.is_holding() && attach_to_newest(*queue, enqueue, type))
      return CL_SUCCESS;
    if (!admitted || recorder.is_holding())
      recorder.flush(enqueue.call);
    if (const cl_int failure = take_failure(*queue); failure != CL_SUCCESS)
      return failure;
    queue->marked_at = recorder.is_started() ? recorder.launches_seen() : 0;
  }
  const cl_int status =
      forward(WaitList(enqueue.wait_count, enqueue.wait_list, enqueue.call).events());
  if (queue && enqueue.event && status == CL_SUCCESS)
    layer->latest_marker.store(*enqueue.event, std::memory_order_relaxed);
  return status;
}

template <cl_command_type type>
cl_int marker_with_waits(auto callee, cl_command_queue queue, cl_uint count, const cl_event *events,
                         cl_event *event) {
  return enqueue_marker({callee.name, queue, count, events, event}, type,
                        [&](const cl_event *waits) { return callee(queue, count, waits, event); });
}

// These three are OpenCL 1.1's. The driver rejects a call that lacks its events.

cl_int plain_marker(auto callee, cl_command_queue queue, cl_event *event) {
  const auto forward = [&](const cl_event *) { return callee(queue, event); };
  return event ? enqueue_marker({callee.name, queue, 0, nullptr, event}, CL_COMMAND_MARKER, forward)
               : forward(nullptr);
}

cl_int plain_barrier(auto callee, cl_command_queue queue) {
  return enqueue_marker({callee.name, queue}, CL_COMMAND_BARRIER,
                        [&](const cl_event *) { return callee(queue); });
}

cl_int barrier_for_events(auto callee, cl_command_queue queue, cl_uint count,
                          const cl_event *events) {
  const auto forward = [&](const cl_event *waits) { return callee(queue, count, waits); };
  return count > 0
             ? enqueue_marker({callee.name, queue, count, events}, CL_COMMAND_BARRIER, forward)
             : forward(events);
}

} // namespace

void add_marker_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clEnqueueMarkerWithWaitList, marker_with_waits<CL_COMMAND_MARKER>);
  KWELD_INTERCEPT(table, clEnqueueBarrierWithWaitList, marker_with_waits<CL_COMMAND_BARRIER>);
  KWELD_INTERCEPT(table, clEnqueueMarker, plain_marker);
  KWELD_INTERCEPT(table, clEnqueueBarrier, plain_barrier);
  KWELD_INTERCEPT(table, clEnqueueWaitForEvents, barrier_for_events);
}

} // namespace kweld::layer
