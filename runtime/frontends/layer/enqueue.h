#pragma once

#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/recorder.h"

#include <algorithm>
#include <optional>
#include <tuple>

// The two ways in which an enqueue call goes on: it is recorded, or it is passed to the driver
// after all that was held back before it.

namespace kweld::layer {

struct Way {
  WaitList waits;
  /// Of earlier commands that could not be issued. The call must report it instead of going on.
  cl_int failure = CL_SUCCESS;
};

/// Whether the queue is known to hold nothing and to want to see nothing. It needs no lock.
inline bool is_skipping(cl_command_queue handle) {
  const Recorder *queue = unlocked_layer().queues.glimpse(handle);
  return queue && queue->is_skipping();
}

/// Issues what the wait list names, and first, for a command that `cuts`, what the queue holds.
Way make_way(Layer &layer, const Enqueue &enqueue, bool cuts);
/// For a command that is not recorded. It takes the lock only if there may be something to do.
Way make_way(const Enqueue &enqueue);

/// Unless the queue `skips` it, `describe(layer, queue, session, command)` fills in the command, or
/// says that the driver might reject it or we cannot model it. `forward(wait_list)` calls the
/// driver.
template <class Describe, class Forward>
cl_int record_or_forward(const Enqueue &enqueue, bool skips, Describe describe, Forward forward) {
  if (skips && (enqueue.wait_count == 0 || !follows_events()))
    return forward(enqueue.wait_list);
  std::optional<Way> way;
  {
    const Locked layer;
    Recorder *queue = skips ? nullptr : layer->queues.peek(enqueue.queue);
    Session *session = queue ? queue->session() : nullptr;
    const bool described = session && describe(*layer, *queue, *session, queue->blank_command());
    if (described && queue->record(enqueue))
      return CL_SUCCESS;
    way = make_way(*layer, enqueue, !described);
  }
  return way->failure == CL_SUCCESS ? forward(way->waits.events()) : way->failure;
}

/// The part of a buffer or of shared memory that a call names. Absent unless the session models it
/// and it lies within bounds.
std::optional<Region> region_of(const Layer &layer, const Recorder &queue, cl_mem buffer,
                                std::size_t offset, std::size_t size);
std::optional<Region> region_of(const ContextState &context, const void *address, std::size_t size);

/// Whether a command of that queue may name the storage.
bool is_usable(Storage &storage, const Recorder &queue);

bool describe_fill(Command &command, cl_command_type type, const std::optional<Region> &target,
                   const void *pattern, std::size_t pattern_size);
bool describe_copy(Command &command, cl_command_type type, const std::optional<Region> &target,
                   const std::optional<Region> &source);

/// Passes on any call that takes a queue first and has a wait list.
template <class Return, class... Arguments>
Return forward_in_order(std::string_view call,
                        Return(CL_API_CALL *function)(cl_command_queue, Arguments...),
                        cl_command_queue queue, std::type_identity_t<Arguments>... arguments) {
  constexpr std::array is_wait_list{std::is_same_v<Arguments, const cl_event *>...};
  constexpr std::size_t list = std::ranges::find(is_wait_list, true) - is_wait_list.begin();
  std::tuple values(arguments...);
  const auto [waits, failure] =
      make_way({call, queue, std::get<list - 1>(values), std::get<list>(values)});
  if (failure != CL_SUCCESS) {
    if constexpr (std::is_pointer_v<Return>)
      return refuse_creation(std::get<cl_int *>(values), failure);
    else
      return failure;
  }
  std::get<list>(values) = waits.events();
  return std::apply([&](auto... each) { return function(queue, each...); }, values);
}

/// Fills a table's entry for a command that is never recorded.
#define KWELD_FORWARD_IN_ORDER(table, name)                                                        \
  (table).name = [](auto... arguments) {                                                           \
    return forward_in_order(#name, next().name, arguments...);                                     \
  }

} // namespace kweld::layer
