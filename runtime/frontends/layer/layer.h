#pragma once

#include "runtime/frontends/layer/handle_table.h"
#include "runtime/frontends/layer/host_ranges.h"
#include "runtime/frontends/layer/objects.h"

#include <deque>
#include <functional>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace kweld::layer {

class Proxy;

/// The layer below ours, or the driver.
const opencl::Dispatch &next();

/// All that the layer knows. It is never destroyed: programs call OpenCL from exit handlers.
struct Layer {
  /// Recursive, because a driver may call the program back from inside any call.
  std::recursive_mutex mutex;
  std::uint32_t lock_depth = 0;

  HandleTable<ContextState> contexts;
  HandleTable<Recorder> queues;
  HandleTable<MemoryState> memories;
  HandleTable<ProgramState> programs;
  HandleTable<KernelState> kernels;
  std::unordered_map<cl_event, std::shared_ptr<Proxy>> proxies;
  std::unordered_set<const void *> samplers;
  HostRanges host_buffers;
  /// In the program's buffers and shared memory, of all contexts.
  std::uint64_t allocated_bytes = 0;
  /// The program's user events that it has not yet completed.
  std::unordered_set<cl_event> open_user_events;
  /// Of commands that run the program's own code, and may not have ended. They are retained.
  std::deque<cl_event> host_commands;
  /// The queues that hold launches back.
  std::vector<Recorder *> holding;

  /// These may be read without the lock. The second counts proxies and open user events.
  std::atomic<std::uint64_t> memories_made{0};
  std::atomic<std::size_t> followed_events{0};
  void recount_events() {
    followed_events.store(proxies.size() + open_user_events.size(), std::memory_order_relaxed);
  }

  /// Once set, nothing more is recorded.
  bool aside = false;
  std::string unknown_extension;

  /// These wait until the lock is given up, because either may run the program's callbacks.
  std::vector<std::function<void()>> afterwards;
  std::vector<std::shared_ptr<const void>> retired;

  /// Issues what every queue holds. `cause` names the call that made it necessary.
  void flush_all(std::string_view cause);
};

/// The way to the layer's state. Nothing that waits for the device is called while one lives.
class Locked {
public:
  Locked();
  ~Locked();
  Locked(const Locked &) = delete;
  Locked &operator=(const Locked &) = delete;

  Layer *operator->() const { return &layer_; }
  Layer &operator*() const { return layer_; }

private:
  Layer &layer_;
};

/// For the calls that take no lock: only what is atomic, and `glimpse`.
const Layer &unlocked_layer();

/// Whether every launch is held back, and not only those that match a trace.
bool holds_every_launch();

void start_layer(const opencl::Dispatch &below, std::size_t entries);
/// For a forked child: what the parent held back is the parent's to issue.
void forget_parent();

/// Begins the context's session if need be. Null if this device is not the one that it serves.
Session *session_for(ContextState &context, cl_device_id device);
/// Has the program's stored traces read, and gives the key that they are stored under.
std::uint64_t open_traces(Session &session, ProgramState &program);
/// The engine's view of some storage of the session's context.
const std::shared_ptr<Allocation> &allocation_for(Session &session, Storage &storage);

/// A query's answer, or `T{}` if it fails.
template <class T, class Query, class... Keys> T ask(Query query, Keys... keys) {
  T value{};
  return query(keys..., sizeof(value), &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Query, class... Keys> std::vector<T> ask_list(Query query, Keys... keys) {
  std::size_t size = 0;
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS)
    return {};
  std::vector<T> values(size / sizeof(T));
  return query(keys..., size, values.data(), nullptr) == CL_SUCCESS ? values : std::vector<T>{};
}

/// Answers a query as a driver would.
cl_int answer(const void *bytes, std::size_t size, std::size_t room, void *value,
              std::size_t *size_ret);

/// Entry points for an object that needs nothing else done when its references change.
template <auto table, auto entry, class Handle> cl_int CL_API_CALL retain_object(Handle handle) {
  const cl_int status = (next().*entry)(handle);
  if (status == CL_SUCCESS)
    ((*Locked()).*table).retain(handle);
  return status;
}

template <auto table, auto entry, class Handle> cl_int CL_API_CALL release_object(Handle handle) {
  {
    const Locked layer;
    if (auto released = ((*layer).*table).release(handle); released.was_last)
      layer->retired.push_back(std::move(released.object));
  }
  return (next().*entry)(handle);
}

} // namespace kweld::layer
