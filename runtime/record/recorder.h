#pragma once

#include "runtime/config/settings.h"
#include "runtime/execute/dispatcher.h"
#include "runtime/record/command.h"
#include "runtime/record/session.h"
#include "runtime/record/sub_buffers.h"
#include "runtime/record/traces/batcher.h"

namespace kweld::record {

/// For one of the program's queues: holds back the commands that its batcher wants, and hands them
/// to the engine. Call it under the session's lock.
class Recorder final : Holder, Issuer {
public:
  explicit Recorder(Session &session) : session_(session) {}
  /// Takes the lock itself.
  ~Recorder();

  /// The session must have been started.
  void start(std::shared_ptr<DriverQueue> driver);
  [[nodiscard]] bool is_started() const { return batcher_ != nullptr; }
  [[nodiscard]] std::uint64_t launches_seen() const { return batcher_->launches_seen(); }

  /// While it is skipping, it holds nothing and wants to see nothing. These two need no lock.
  [[nodiscard]] bool is_skipping() const { return skipping_.load(std::memory_order_relaxed); }
  bool skips(const KernelFunction &function) {
    if (!is_skipping() || function.of_interest.load(std::memory_order_relaxed))
      return false;
    // Threads may lose each other's counts, which does no harm.
    const std::int32_t left = skips_left_.load(std::memory_order_relaxed);
    skips_left_.store(left - 1, std::memory_order_relaxed);
    return left > 0 && (left % skips_between_clocks != 0 ||
                        (Clock::now() < skips_end_.load() && demands_served == served_before_));
  }

  /// Ends skipping. False if no command can be recorded now.
  bool stop_skipping();

  /// Whether a launch of this kernel had better go straight to the driver.
  bool bypasses(const std::shared_ptr<KernelFunction> &function) {
    return one_offs_.is_one_off(function);
  }
  /// Where the next command is described.
  Command &blank_command() { return held_.next(); }
  /// Takes that command. False if it must go to the driver, which has all before it. If it is
  /// wanted, `attach` gives it its waits and its event, or says that it cannot be held.
  using Attach = std::function<bool(Command &, Position)>;
  bool record(std::string_view call, const Attach &attach);
  /// The program has released the event of a command that is still held.
  void forget_event(Position position, HeldEvent *event);

  [[nodiscard]] bool is_holding() const { return holding_.has_value(); }
  /// Of the next command that is held.
  [[nodiscard]] Position next_position() const { return held_.end(); }
  /// The program has put a marker or a barrier on the queue. False if that must end the batch.
  bool admit_marker();
  /// While it is holding: has the newest command wait for these, and its end complete the marker,
  /// which may be null.
  void hold_marker(HeldEvent *marker, std::span<const DriverEventPtr> after);

  /// Counts what is held as finished, without issuing it. False if the host could tell.
  bool defer_finish();
  [[nodiscard]] bool counts_as_finished(Position position) const {
    return position < finished_end_;
  }

  bool flush(std::string_view cause) override;
  /// Like `flush`, for the next batch alone.
  bool drain_one_batch(std::string_view cause);

  /// The program can no longer reach this storage, which this queue used last.
  void note_release(const Storage &storage);
  /// The program has given a held launch a callback.
  void note_callback();
  /// The program has released one of its references to the queue, which counts as a flush. True if
  /// that can wait until the held launches are issued.
  bool defer_implied_flush();
  /// The first failure to issue since the last call.
  std::optional<Error> take_failure() { return std::exchange(failure_, std::nullopt); }

private:
  static constexpr std::int32_t skips_between_clocks = 64;

  template <class Action> bool with_batcher(Action action);
  void tick() override;
  bool hold(Command &command, const Attach &attach);
  void skip(std::uint32_t launches);
  void set_holding(bool holding);

  // These are in issuing.cpp.
  Outcome issue(std::size_t count, Trace *trace, std::string_view cause) override;
  DriverQueue &driver() override { return *driver_; }
  /// False if the batch's buffers overlap, so that it cannot be fused.
  bool assemble_batch(Position first, std::size_t count);
  /// `may_block` says that a command issued earlier may be waiting for the program.
  void find_dead_buffers(bool may_block);
  void resolve_events(Position first, const Result<DriverEventPtr> &issued);
  void recycle_batch(Position first);

  Session &session_;
  QueueProperties properties_;
  std::shared_ptr<DriverQueue> driver_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<Batcher> batcher_;
  bool in_batcher_ = false;
  OneOffDetector one_offs_;

  std::atomic<bool> skipping_{false};
  std::atomic<std::int32_t> skips_left_{0};
  std::atomic<Clock::time_point> skips_end_{};
  /// A plan that becomes ready ends the skipping.
  std::atomic<std::uint32_t> served_before_{0};

  Ring<Command> held_;
  /// Its place in the session's list, while it is holding.
  std::optional<std::size_t> holding_;
  /// Of the temporaries that only held launches keep alive.
  std::uint64_t held_bytes_ = 0;
  bool has_callbacks_ = false;
  bool owes_flush_ = false;
  /// Whether the host could see the effects of a command since the last flush, held or not: a loop
  /// must be cut at the same places while it is watched as when it is replayed.
  bool host_sees_effects_ = false;
  const bool defers_finish_ = settings().defer_finish;
  Position finished_end_ = 0;
  /// Since the last launch was recorded, and since the last batch was issued.
  std::uint32_t quiet_ticks_ = 0;
  std::uint32_t held_ticks_ = 0;

  /// Of the batch that is being issued.
  Batch batch_;
  std::vector<BufferUse> uses_;
  std::vector<const Memory *> filled_;
  std::vector<DriverEventPtr> after_;
  std::vector<Share> shares_;
  bool has_events_ = false;

  /// Null if nothing needed its event.
  DriverEventPtr last_batch_;
  std::optional<Error> failure_;
};

} // namespace kweld::record
