#pragma once

#include "runtime/execute/replay.h"
#include "runtime/record/traces/profitability.h"

namespace kweld::record {

/// A request whose plan a later run should load before it is needed.
struct PreloadHint {
  std::string request;
  Values sample;
};

/// What is stored of a trace.
struct TraceRecord {
  std::vector<std::uint32_t> signatures;
  /// What it has cost in all runs, and in the latest.
  Nanoseconds hotness = 0;
  Nanoseconds latest_hotness = 0;
  /// How many of its buffers are usually released right after it, by a running vote.
  std::uint32_t temporaries = 0;
  std::uint8_t votes = 0;
  /// If not zero, it is issued in parts of this length, since the whole takes too much memory.
  std::uint32_t stride = 0;
  /// Whether a run has started a compiler for it.
  bool attempted = false;
  /// Whether a run has had its plan and could have timed it.
  bool replayed = false;
  std::vector<Profitability> profitabilities;
  std::vector<PreloadHint> preload_hints;
};

/// What became of a batch that was issued by its plan.
struct Outcome {
  /// If its parts fared differently, the last of these counts.
  enum class Kind : std::uint8_t { unfusable, refused, exceeds_memory, awaited, on_trial, fused };

  Kind kind = Kind::unfusable;
  /// Unless the plan's trial was at another size.
  TrialTiming trial;
};

/// Whether traces that are being timed are replayed just now.
enum class TimingMode : std::uint8_t { untimed, fused, plain };

/// A sequence of launches that a queue has been cut into, and what is known of fusing it.
struct Trace : std::enable_shared_from_this<Trace> {
  TraceRecord record;
  /// That of its first kernel, with which it is stored.
  std::uint64_t program = 0;
  Replay replay{.demand = std::make_shared<Demand>()};
  std::uint64_t occurrences = 0;
  /// Its claim on the time that is shared out next.
  Nanoseconds claim = 0;
  /// Whether launches are matched against it, and whether it is worth holding them for.
  bool listed = false;
  bool wanted = false;
  /// Whether it takes part in the loop timer's measurements.
  bool timed = false;
  bool changed = false;
  /// Whether it has so much work that a device which waits a tick for it loses little.
  bool is_long = false;
  /// Whether the program needed all its deferred launches, and so does not run far ahead.
  bool deferral_failed = false;
  /// While every launch is held: what earlier runs found, at the sizes of its latest batch.
  Verdict verdict = Verdict::undecided;

  [[nodiscard]] std::size_t length() const { return record.signatures.size(); }
  [[nodiscard]] bool has_plan() const { return !record.preload_hints.empty(); }
  /// Whether it has no plan yet, but has cost enough to repay one.
  [[nodiscard]] bool is_worth_compiling() const;
  /// Whether its plan is likely to save more in a run than loading it costs.
  [[nodiscard]] bool is_worth_loading() const;
  Profitability &profitability(std::uint8_t size_class);

  /// Whether its launches wait for its plan and trial, as long as the device has other work. A host
  /// that runs ahead would otherwise have issued them all by then.
  [[nodiscard]] bool is_deferred() const { return is_long && !deferral_failed && is_paused(); }
  /// Whether launches that may turn out to be this trace are held back.
  [[nodiscard]] bool holds(std::uint8_t size_class, TimingMode mode) const;

  void restore(TraceRecord stored);
  void add_hotness(Nanoseconds time);
  void add_preload_hint(const BoundRequest &bound);
  /// It was replayed, when that many of its buffers had been released.
  void note_replay(const Outcome &outcome, std::uint8_t size_class, std::uint32_t temporaries);
  /// It occurred in full. Decides whether it is `timed`.
  void note_occurrence(std::uint8_t size_class, Clock::time_point now);
  /// Launches were held for it in vain: others followed, or none for a long time.
  void note_mismatch();
  void note_stall(std::uint8_t size_class);

private:
  [[nodiscard]] bool is_paused() const { return paused_ && replay.demand->pending > 0; }

  std::uint8_t size_class_ = 0;
  /// These count the times in a row.
  std::uint32_t mismatches_ = 0;
  std::uint32_t stalls_ = 0;
  std::uint32_t misses_ = 0;
  /// Until its background work is done, and for the rest of the run.
  bool paused_ = false;
  bool abandoned_ = false;
  /// Whether an earlier run had `replayed` it.
  bool replayed_before_ = false;
  std::uint64_t replays_ = 0;
  Clock::time_point first_replay_;
};

} // namespace kweld::record
