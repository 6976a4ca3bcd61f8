#pragma once

#include "runtime/execute/dispatcher.h"
#include "runtime/frontends/layer/newcomers.h"
#include "runtime/frontends/layer/proxy.h"
#include "runtime/frontends/layer/sub_buffers.h"
#include "runtime/record/traces/batcher.h"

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

/// A launch, fill or copy that the driver would accept. It is used again and again, for its
/// storage.
struct Command {
  cl_command_type type = CL_COMMAND_NDRANGE_KERNEL;
  /// It is given its kernel only if it is held, and its memories only when it is issued.
  Launch launch;
  /// Null for a fill or a copy. It is valid until the enqueue call returns.
  KernelFunction *function = nullptr;
  std::uint64_t program = 0;
  /// A `Storage` for each pointer among the arguments.
  std::vector<record::Usage *> storages;
  /// Issued events that it waits for.
  std::vector<DriverEventPtr> after;
  /// Expires when the program has no more use for the event.
  std::weak_ptr<Proxy> proxy;
  /// It could not be held after all, and only keeps its place.
  bool withdrawn = false;
};

/// One of the program's queues: holds back the commands that its batcher wants, and hands them to
/// the engine.
class Recorder final : public std::enable_shared_from_this<Recorder>, record::Issuer {
public:
  Recorder(Layer &layer, cl_command_queue handle, std::shared_ptr<ContextState> context);
  ~Recorder();
  Recorder(const Recorder &) = delete;
  Recorder &operator=(const Recorder &) = delete;

  [[nodiscard]] cl_command_queue handle() const { return handle_; }
  [[nodiscard]] ContextState &context() const { return *context_; }
  [[nodiscard]] std::uint64_t launches_seen() const { return batcher_->launches_seen(); }

  /// While it is skipping, it holds nothing and wants to see nothing. These two need no lock.
  [[nodiscard]] bool is_skipping() const { return skipping_.load(std::memory_order_relaxed); }
  bool skips(const KernelFunction &function) {
    if (!is_skipping() || function.of_interest.load(std::memory_order_relaxed))
      return false;
    // Threads may lose each other's counts, which does no harm.
    const std::int32_t left = skips_left_.load(std::memory_order_relaxed);
    skips_left_.store(left - 1, std::memory_order_relaxed);
    return left > 0 &&
           (left % skips_between_clocks != 0 || record::Clock::now() < skips_end_.load());
  }

  /// Null if this queue's commands cannot be recorded.
  Session *session();
  /// From now on its commands go straight to the driver.
  void leave_alone() { left_alone_ = true; }

  /// Whether a launch of this kernel had better go straight to the driver.
  bool passes_by(const std::shared_ptr<KernelFunction> &function) {
    return newcomers_.is_one_off(function);
  }
  /// Where the next command is described.
  Command &blank_command() { return held_.next(); }
  /// Takes that command. False if it must go to the driver, which has all before it.
  bool record(const Enqueue &enqueue);

  /// These issue without waiting. `cause` is what the batch was cut for. They do nothing, and
  /// return false, in a callback from inside the queue's own issuing.
  bool flush(std::string_view cause);
  bool drain_one_batch(std::string_view cause);
  /// Issues held work if the device has none. It is called twice in each KWELD_HOLD_MS.
  void tick();

  /// The program can no longer reach this storage, which this queue used last.
  void note_release(const Storage &storage);
  /// The program has given a held launch a callback.
  void note_callback();
  /// The program has released one of its references to the queue, which counts as a flush.
  void note_implied_flush();
  /// Keeps a proxy's handle for the next one.
  void take_back(cl_event handle);
  /// The first failure to issue since the last call.
  cl_int take_failure() { return std::exchange(failure_, CL_SUCCESS); }

private:
  static constexpr std::int32_t skips_between_clocks = 64;

  template <class Action> bool with_batcher(Action action);
  bool hold(Command &command, const Enqueue &enqueue);
  bool gather_waits(const Enqueue &enqueue, std::vector<DriverEventPtr> &after);
  bool give_proxy(Command &command, cl_event &event);
  void skip(std::uint32_t launches);
  void set_holding(bool holding);

  // These are in issuing.cpp.
  record::Outcome issue(std::size_t count, record::Trace *trace, std::string_view cause) override;
  DriverQueue &driver() override { return *driver_; }
  /// False if the batch's buffers overlap, so that it cannot be fused.
  bool assemble_batch(record::Position first, std::size_t count);
  /// `gated` says that a command issued earlier may be waiting for the program.
  void find_dead_buffers(bool gated);
  void resolve_proxies(record::Position first, const Result<DriverEventPtr> &issued);
  void take_batch_apart(record::Position first);

  Layer &layer_;
  cl_command_queue handle_;
  std::shared_ptr<ContextState> context_;
  cl_device_id device_;
  cl_command_queue_properties properties_;
  bool left_alone_;
  std::shared_ptr<DriverQueue> driver_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<record::Batcher> batcher_;
  bool in_batcher_ = false;
  Newcomers newcomers_;

  std::atomic<bool> skipping_{false};
  std::atomic<std::int32_t> skips_left_{0};
  std::atomic<record::Clock::time_point> skips_end_{};

  record::Ring<Command> held_;
  /// Its place in the layer's list, while it is holding.
  std::optional<std::size_t> holding_;
  /// Of the temporaries that only held launches keep alive.
  std::uint64_t held_bytes_ = 0;
  bool has_callbacks_ = false;
  bool owes_flush_ = false;
  /// Since the last launch was recorded, and since the last batch was issued.
  std::uint32_t quiet_ticks_ = 0;
  std::uint32_t held_ticks_ = 0;

  /// Of the batch that is being issued.
  Batch batch_;
  std::vector<BufferUse> uses_;
  std::vector<const Memory *> filled_;
  std::vector<DriverEventPtr> after_;
  std::vector<Share> shares_;
  bool has_proxies_ = false;

  /// Null if nothing needed its event.
  DriverEventPtr last_batch_;
  cl_int failure_ = CL_SUCCESS;
  std::vector<cl_event> spare_handles_;
};

} // namespace kweld::layer
