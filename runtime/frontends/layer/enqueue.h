#pragma once

#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/proxy.h"

#include <algorithm>
#include <optional>
#include <tuple>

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

  [[nodiscard]] WaitList waits() const { return {wait_count, wait_list, call}; }
};

/// Null if the queue is unknown, or holds nothing and wants to see nothing.
inline QueueState *attentive_queue(cl_command_queue handle) {
  QueueState *queue = layer->queues.peek(handle);
  return queue && !queue->recorder.is_skipping() ? queue : nullptr;
}

/// Takes the blank command. False if it must go to the driver, which has all before it.
bool record_command(QueueState &queue, const Enqueue &enqueue);

/// Of earlier commands that could not be issued. The call must report it instead of going on.
cl_int take_failure(QueueState &queue);

/// Issues what the queue holds, and takes its failure.
cl_int make_way(cl_command_queue handle, std::string_view call);

/// If there is a `queue`, `describe(queue, command)` fills in the command, or says that the driver
/// might reject it or we cannot model it. `forward(wait_list)` calls the driver.
template <class Describe, class Forward>
cl_int record_or_forward(QueueState *queue, const Enqueue &enqueue, Describe describe,
                         Forward forward) {
  if (queue) {
    const Lock lock(*queue->context);
    if (!queue->can_record() || !describe(*queue, queue->recorder.blank_command()))
      queue->recorder.flush(enqueue.call);
    else if (record_command(*queue, enqueue))
      return CL_SUCCESS;
    if (const cl_int failure = take_failure(*queue); failure != CL_SUCCESS)
      return failure;
  }
  return forward(enqueue.waits().events());
}

/// The part of a buffer or of shared memory that a call names. Absent unless the session models it
/// and it lies within bounds.
std::optional<Region> region_of(const QueueState &queue, cl_mem buffer, std::size_t offset,
                                std::size_t size);
std::optional<Region> region_of(const ContextState &context, const void *address, std::size_t size);

/// Whether a command of that queue may name the storage.
bool is_usable(Storage &storage, const QueueState &queue);

/// Passes on any call that takes a queue first and has a wait list.
template <class Return, class... Arguments>
Return forward_in_order(std::string_view call,
                        Return(CL_API_CALL *function)(cl_command_queue, Arguments...),
                        cl_command_queue queue, std::type_identity_t<Arguments>... arguments) {
  constexpr std::array is_wait_list{std::is_same_v<Arguments, const cl_event *>...};
  constexpr std::size_t list = std::ranges::find(is_wait_list, true) - is_wait_list.begin();
  std::tuple values(arguments...);
  if (const cl_int failure = make_way(queue, call); failure != CL_SUCCESS) {
    if constexpr (std::is_pointer_v<Return>)
      return refuse_creation(std::get<cl_int *>(values), failure);
    else
      return failure;
  }
  const WaitList waits(std::get<list - 1>(values), std::get<list>(values), call);
  std::get<list>(values) = waits.events();
  return std::apply([&](auto... each) { return function(queue, each...); }, values);
}

/// Fills a table's entry for a command that is never recorded.
#define KWELD_FORWARD_IN_ORDER(table, name)                                                        \
  (table).name = [](auto... arguments) {                                                           \
    return forward_in_order(#name, next().name, arguments...);                                     \
  }

} // namespace kweld::layer
