#pragma once

#include "runtime/record/batch_observer.h"
#include "runtime/record/host_ranges.h"
#include "runtime/record/traces/trace_library.h"

#include <mutex>
#include <unordered_set>

namespace kweld::record {

/// A queue that holds commands back.
class Holder {
public:
  /// Issues them without waiting. False in a callback from inside the queue's own issuing.
  virtual bool flush(std::string_view cause) = 0;
  /// Issues them if the device has no work. It is called twice in each KWELD_HOLD_MS.
  virtual void tick() = 0;

protected:
  ~Holder() = default;
};

/// What the queues of one of the program's contexts share. A front end derives from it. Its `Lock`
/// guards it and all objects of the context; we never take two sessions' locks, though a program's
/// callback from inside a driver's call may.
class Session : public std::enable_shared_from_this<Session> {
public:
  virtual ~Session() = default;

  void start(std::shared_ptr<Context> context, std::uint64_t device_bytes);
  /// Issues what every queue holds, and does `await_finished`. `cause` names the call that made it
  /// necessary.
  void flush_all(std::string_view cause);
  /// Once the lock is given up, waits for the issued commands that the program takes for finished.
  void await_finished();

  /// Reads the program's stored traces, and gives the key that they are stored under.
  std::uint64_t open_traces(const Program &program);

  /// For memory that has an address. These two take the lock themselves.
  void add_pointer(Storage storage);
  /// Issues all that is held, since any launch may reach the memory through an address it loads.
  void forget_pointer(const void *address, bool unreachable, std::string_view call);
  /// Absent unless that part lies within such memory.
  [[nodiscard]] std::optional<Region> region_at(const void *address, std::size_t size) const;

  /// Of the device's memory.
  [[nodiscard]] std::uint64_t free_bytes() const {
    return global_memory_bytes - std::min(allocated_bytes.load(), global_memory_bytes);
  }

  /// Whether a command that has been issued may be waiting for the program.
  virtual bool may_wait_for_program() = 0;
  /// Whether no thread of kweld's may issue commands. Intel's driver copies shared USM to a
  /// discrete device when a kernel is issued, and only then protects it. So such a thread could
  /// lose what the program writes in between.
  [[nodiscard]] bool issues_only_in_calls() const;
  /// Gives the storage its `allocation`.
  virtual void adopt(Storage &storage) = 0;

  /// Null until it is started.
  std::shared_ptr<Engine> engine;
  std::shared_ptr<BatchObserver> observer;
  std::unique_ptr<TraceLibrary> traces;
  std::uint64_t global_memory_bytes = 0;
  /// Whether the device has memory of its own.
  bool is_discrete = false;
  HostRanges host_buffers;
  /// SVM and USM that has not been freed, by address.
  std::map<std::uintptr_t, std::shared_ptr<Storage>> pointers;

  /// Those that have been started, and those that hold commands.
  std::unordered_set<const Recorder *> recorders;
  std::vector<Holder *> holding;
  /// The latest batch with a command that was held across a wait for its queue. Only a session's
  /// sole queue does that.
  DriverEventPtr finished_batch;
  /// For how many more ticks the watchdog looks at it.
  std::uint32_t watched_ticks = 0;

  /// These wait until the lock is given up, because either may run the program's callbacks.
  std::vector<std::function<void()>> after_unlock;
  std::vector<std::shared_ptr<const void>> retired;

private:
  friend class Lock;
  std::uint64_t shared_usm_count_ = 0;
  /// Recursive, because a driver may call the program back from inside any call.
  std::recursive_mutex mutex_;
  std::uint32_t lock_depth_ = 0;
};

/// The session must outlive it, unless what is `retired` keeps it alive.
class Lock {
public:
  explicit Lock(Session &session);
  ~Lock();
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;

private:
  Session &session_;
};

} // namespace kweld::record
