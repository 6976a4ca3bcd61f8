#pragma once

#include "runtime/record/traces/cut_finder.h"
#include "runtime/record/traces/trace_library.h"

#include <string_view>

namespace kweld::record {

/// The front end's side of a queue, which keeps the launches that are held back.
class Issuer {
public:
  /// Issues the oldest of them: by their plan if they are part of a trace, else as they are.
  /// `cause` is what they were cut for.
  virtual Outcome issue(std::size_t count, Trace *trace, std::string_view cause) = 0;
  virtual DriverQueue &driver() = 0;

protected:
  ~Issuer() = default;
};

/// Decides which of a queue's launches are held back, and where they are cut into batches.
class Batcher {
public:
  Batcher(TraceLibrary &library, Issuer &issuer) : library_(library), issuer_(issuer) {}
  Batcher(const Batcher &) = delete;
  Batcher &operator=(const Batcher &) = delete;
  virtual ~Batcher() = default;

  [[nodiscard]] Position launches_seen() const { return history_.end(); }

  /// Whether to hold the launch. If not, all before it have been issued, and it must be passed on.
  virtual bool admit(const LaunchInfo &launch) = 0;
  /// Issues what is due. It follows each launch that is held.
  virtual void advance() = 0;
  /// The program can no longer reach this buffer.
  virtual void note_release(const Usage &usage);

  /// Issues the next batch, because the program needs a launch that is held.
  virtual void drain_one_batch(std::string_view cause) = 0;
  /// Issues all that is held, where the program's own calls end a batch.
  virtual void cut(std::string_view cause) = 0;
  /// Issues all that is held, since no more has come for `hold_limit`.
  virtual void time_out(bool awaited) = 0;
  /// Issues some or all, since they keep too much memory from being freed.
  virtual void free_memory() = 0;

  /// How many times KWELD_HOLD_MS launches may be held while no more come and the device is idle.
  /// They are `awaited` if the program has given one a callback.
  [[nodiscard]] virtual std::uint32_t hold_limit(bool awaited) const = 0;
  /// Asked after a launch that is passed on: how many more may pass without being admitted.
  virtual std::uint32_t launches_to_skip() { return 0; }

protected:
  static constexpr std::string_view next_round = "the loop's next round";
  static constexpr std::string_view idle_device = "an idle device";
  static constexpr std::string_view memory_limit = "the limit on memory held";

  [[nodiscard]] std::size_t held() const { return history_.end() - issued_; }
  [[nodiscard]] std::uint64_t bytes_of(Position start, Position end) const {
    return history_.sum(&History::Entry::bytes, start, end);
  }
  [[nodiscard]] Nanoseconds ceiling_of(Position start, Position end) const {
    return weight_ * library_.ceiling(end - start, bytes_of(start, end));
  }

  void add(const LaunchInfo &launch);
  /// Issues the oldest held launches, which are this trace. Says whether any were fused.
  bool replay(Trace &trace, std::string_view cause);

  TraceLibrary &library_;
  Issuer &issuer_;
  History history_;
  CutFinder cuts_;
  /// The launches before this have reached the driver.
  Position issued_ = 0;
  /// How many launches each one that is seen stands for.
  std::uint32_t weight_ = 1;
};

/// Holds every launch, and cuts where loops come round. Equal programs get equal batches.
std::unique_ptr<Batcher> make_loop_batcher(TraceLibrary &library, Issuer &issuer);

/// Passes launches on, and holds only those that match a trace which is worth replaying.
std::unique_ptr<Batcher> make_trace_batcher(TraceLibrary &library, Issuer &issuer);

} // namespace kweld::record
