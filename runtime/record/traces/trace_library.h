#pragma once

#include "runtime/execute/engine.h"
#include "runtime/record/traces/loop_timer.h"

#include <unordered_map>
#include <unordered_set>

namespace kweld::record {

/// The traces of one engine's queues, and what each has cost. They are kept in the disk store, with
/// the program of their first kernel. One thread at a time may use it.
class TraceLibrary {
public:
  /// Unless it `replays`, it only fills the store for later runs.
  TraceLibrary(std::shared_ptr<Engine> engine, bool replays);
  ~TraceLibrary() { close(); }
  TraceLibrary(const TraceLibrary &) = delete;
  TraceLibrary &operator=(const TraceLibrary &) = delete;

  [[nodiscard]] LoopTimer &timer() { return timer_; }

  /// Reads a program's traces, once, and has the plans of the hottest loaded.
  void open(std::uint64_t program);
  /// Counts the time until now, and has what has changed stored.
  void close();

  /// The listed traces that begin with this signature. They live as long as the library.
  [[nodiscard]] std::span<Trace *const> starting_with(std::uint32_t signature) const;
  /// The trace of these launches. Unless it is listed, the next call may forget it.
  Trace &trace_of(const History &history, Position start, std::size_t count);

  /// A guess at the time of launches of that many bytes, and the most that fusing could save.
  [[nodiscard]] Nanoseconds estimate(std::uint64_t bytes) const {
    return static_cast<Nanoseconds>(static_cast<double>(bytes) * ns_per_byte_);
  }
  [[nodiscard]] Nanoseconds ceiling(std::size_t launches, std::uint64_t bytes) const;

  /// Wall time is shared out among the traces that occurred in it, by their ceilings.
  void note_launch(Nanoseconds ceiling) { claimed_ += ceiling; }
  void note_occurrence(Trace &trace, Nanoseconds ceiling, Clock::time_point now);

private:
  void share_out(Clock::time_point now);
  void save();
  Trace &add(std::uint64_t program, std::span<const std::uint32_t> signatures);
  void list(Trace &trace);
  void preload(Trace &trace);
  void forget_cold_traces();
  [[nodiscard]] Digest key_of(std::uint64_t program) const;

  std::shared_ptr<Engine> engine_;
  bool replays_;
  double ns_per_byte_;
  LoopTimer timer_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Trace>> traces_;
  std::unordered_map<std::uint32_t, std::vector<Trace *>> listed_;
  std::size_t listed_count_ = 0;
  std::size_t preloaded_ = 0;
  std::unordered_set<std::uint64_t> opened_;
  std::vector<std::uint32_t> signatures_;

  std::vector<std::shared_ptr<Trace>> claimants_;
  Nanoseconds claimed_ = 0;
  Clock::time_point shared_out_at_ = Clock::now();
  Clock::time_point saved_at_ = shared_out_at_;
  Clock::duration saving_interval_ = std::chrono::seconds(1);
};

} // namespace kweld::record
