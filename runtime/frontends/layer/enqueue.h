#pragma once

#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/proxy.h"

#include <algorithm>

// The two ways in which an enqueue call goes on: it is recorded, or it is passed to the driver
// after all that was held back before it.

namespace kweld::layer {

/// The arguments that every enqueue call has.
struct Enqueue {
  /// The function's name.
  std::string_view call;
  cl_command_queue queue = nullptr;
  cl_uint wait_count = 0;
  const cl_event *wait_list = nullptr;
  cl_event *event = nullptr;
};

struct LaunchCall {
  cl_command_type type;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t *offset;
  const std::size_t *global;
  const std::size_t *local;
};

/// False if the driver might reject the launch, or we cannot model it.
bool describe_launch(QueueState &queue, const LaunchCall &call, Command &command);

/// Null if the queue is unknown, or holds nothing and wants to see nothing.
inline QueueState *observed_queue(cl_command_queue handle) {
  QueueState *queue = layer->queues.peek(handle);
  return queue && !queue->recorder.is_skipping() ? queue : nullptr;
}

/// Adds the events that a held command must wait for. False if it cannot be held.
bool gather_waits(QueueState &queue, const Enqueue &enqueue, std::vector<DriverEventPtr> &after);

/// Takes the blank command. False if it must go to the driver, which has all before it.
bool record_command(QueueState &queue, const Enqueue &enqueue);

/// Of earlier commands that could not be issued. The call must report it instead of going on.
cl_int take_failure(QueueState &queue);

/// Issues what the queue holds, and takes its failure.
cl_int flush_queue(cl_command_queue handle, std::string_view call);

/// If there is a `queue`, `describe(queue, command)` fills in the command, or says that the driver
/// might reject it or we cannot model it. The `arguments` are those of `forward` that `enqueue`
/// lacks.
cl_int record_or_forward(QueueState *queue, const Enqueue &enqueue, auto describe, auto forward,
                         auto... arguments) {
  if (queue) {
    const Lock lock(*queue->context);
    if (!queue->can_record() || !describe(*queue, queue->recorder.blank_command()))
      queue->recorder.flush(enqueue.call);
    else if (record_command(*queue, enqueue))
      return CL_SUCCESS;
    if (const cl_int failure = take_failure(*queue); failure != CL_SUCCESS)
      return failure;
  }
  const WaitList waits(enqueue.wait_count, enqueue.wait_list, enqueue.call);
  return forward(enqueue.queue, arguments..., enqueue.wait_count, waits.events(), enqueue.event);
}

/// The part of a buffer that a call names. Absent unless the session models it
/// and it lies within bounds.
std::optional<Region> region_of(const QueueState &queue, cl_mem buffer, std::size_t offset,
                                std::size_t size);

/// Whether a command of that queue may name the storage.
bool is_usable(Storage &storage, const QueueState &queue);

/// Passes on any call that takes a queue first and has a wait list.
template <class... Arguments>
auto forward_in_order(auto callee, cl_command_queue queue, Arguments... arguments) {
  constexpr std::array is_wait_list{std::is_same_v<Arguments, const cl_event *>...};
  constexpr std::size_t list = std::ranges::find(is_wait_list, true) - is_wait_list.begin();
  if (const cl_int failure = flush_queue(queue, callee.name); failure != CL_SUCCESS)
    return callee.fail(failure, queue, arguments...);
  std::tuple values(arguments...);
  const WaitList waits(std::get<list - 1>(values), std::get<list>(values), callee.name);
  std::get<list>(values) = waits.events();
  return std::apply([&](auto... each) { return callee(queue, each...); }, values);
}

/// The same, for a command that runs the program's code. Until it ends, it counts as an open user
/// event.
cl_int forward_host_code(auto callee, cl_command_queue handle, auto... arguments) {
  const auto queue = layer->queues.find(handle);
  if (!queue)
    return forward_in_order(callee, handle, arguments...);
  cl_event own = nullptr;
  std::tuple values(arguments...);
  cl_event *event = std::exchange(std::get<cl_event *>(values), &own);
  const cl_int status =
      std::apply([&](auto... each) { return forward_in_order(callee, handle, each...); }, values);
  if (status != CL_SUCCESS)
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
