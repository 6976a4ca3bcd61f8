#pragma once

#include "runtime/engine/queue.h"
#include "runtime/layer/cut_finder.h"
#include "runtime/layer/newcomers.h"
#include "runtime/layer/proxy.h"

#include <deque>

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

/// A launch, fill or copy that the driver would accept.
struct Command {
  cl_command_type type = CL_COMMAND_NDRANGE_KERNEL;
  Launch launch;
  /// Null for a fill or a copy.
  std::shared_ptr<KernelFunction> function;
  /// One for each pointer among the arguments.
  std::vector<std::shared_ptr<Storage>> storages;
  /// Issued events that it waits for.
  std::vector<EventPtr> after;
  /// Expires when the program has no more use for the event.
  std::weak_ptr<Proxy> proxy;
};

/// One of the program's queues: holds its commands back, and hands them to the engine in batches.
class Recorder : public std::enable_shared_from_this<Recorder> {
public:
  Recorder(cl_command_queue handle, std::shared_ptr<ContextState> context);
  ~Recorder();
  Recorder(const Recorder &) = delete;
  Recorder &operator=(const Recorder &) = delete;

  [[nodiscard]] cl_command_queue handle() const { return handle_; }
  [[nodiscard]] ContextState &context() const { return *context_; }
  [[nodiscard]] bool is_holding() const { return !held_.empty(); }
  [[nodiscard]] std::uint64_t launches_seen() const { return cuts_.end(); }

  /// Null if this queue's commands cannot be recorded.
  Session *session(const Layer &layer);
  /// From now on its commands go straight to the driver.
  void leave_alone() { left_alone_ = true; }

  /// Whether a launch of this kernel had better go straight to the driver.
  bool passes_by(const std::shared_ptr<KernelFunction> &function);
  /// False if the command must go straight to the driver after all, because of its wait list.
  bool record(Layer &layer, Command command, const Enqueue &enqueue);

  /// These issue without waiting. `cause` is what the batch was cut for.
  void flush(Layer &layer, std::string_view cause);
  void drain_one_batch(Layer &layer, std::string_view cause);
  /// Issues held work if the device has none. It is called twice in each KWELD_HOLD_MS.
  void tick(Layer &layer);

  /// The program can no longer reach this storage, which held launches use.
  void note_temporary(const Storage &storage);
  /// Keeps a proxy's handle for the next one.
  void take_back(cl_event handle);
  /// The first failure to issue since the last call.
  cl_int take_failure() { return std::exchange(failure_, CL_SUCCESS); }

private:
  bool gather_waits(Layer &layer, const Enqueue &enqueue, std::vector<EventPtr> &after);
  bool give_proxy(Layer &layer, Command &command, cl_event &event);
  void note_uses(const Command &command);
  void issue(Layer &layer, std::size_t count, std::string_view cause);
  /// `gated` says that a command issued earlier may be waiting for the program.
  Result<> hand_to_engine(const Layer &layer, std::span<Command> batch, bool gated,
                          std::vector<EventPtr> &timings);
  void rest_if_fruitless(std::span<const Command> batch);
  [[nodiscard]] bool device_is_busy() const;

  cl_command_queue handle_;
  std::shared_ptr<ContextState> context_;
  cl_device_id device_;
  cl_command_queue_properties properties_;
  bool left_alone_;
  std::shared_ptr<Queue> issuer_;

  std::deque<Command> held_;
  CutFinder cuts_;
  Newcomers newcomers_;
  /// Of the temporaries that only held launches keep alive.
  std::uint64_t held_bytes_ = 0;
  EventPtr last_batch_;
  cl_int failure_ = CL_SUCCESS;
  std::vector<cl_event> spare_handles_;

  /// Since the last launch was recorded, and since the last batch was issued.
  std::uint32_t quiet_ticks_ = 0;
  std::uint32_t held_ticks_ = 0;
};

} // namespace kweld::layer
