#pragma once

#include "runtime/record/traces/history.h"

namespace kweld::record {

/// Plain time over fused time, in thousandths.
using Speedup = std::uint32_t;
inline constexpr Speedup no_speedup = 1000;

inline Speedup speedup_of(double plain, double fused) {
  return static_cast<Speedup>(std::clamp(no_speedup * plain / std::max(fused, 1.0), 1.0, 1e6));
}

/// How a plan and its launches compared in its trial, on the device alone.
struct TrialTiming {
  /// Zero if unknown.
  Speedup speedup = 0;
  Nanoseconds plain_time = 0;
  /// Whether the device had nothing else to do.
  bool certain = false;
};

enum class Verdict : std::uint8_t { undecided, keep, drop, unfusable };

/// Whether replaying a trace makes its loop faster, at one class of sizes. It is stored, so the
/// evidence adds up over runs.
struct Profitability {
  std::uint8_t size_class = 0;
  Verdict verdict = Verdict::undecided;
  /// Whether a plan has run at these sizes.
  bool fused = false;
  TrialTiming trial;
  /// Of the loop's whole time.
  std::vector<Speedup> speedups;
  /// The loop's time left until the verdict is looked at again.
  Nanoseconds validity = 0;

  [[nodiscard]] Speedup best_guess() const;
  [[nodiscard]] bool favours_fusing() const;
  /// Whether one more timing is likely to settle it.
  [[nodiscard]] bool is_decisive() const;
  /// What a round took in the trial, in its faster form. Zero if unknown.
  [[nodiscard]] Nanoseconds round_time() const {
    return trial.plain_time * no_speedup / std::max(trial.speedup, no_speedup);
  }
  /// What a plain round takes at the least, if that may be enough to show a speedup. Else zero.
  [[nodiscard]] Nanoseconds plain_floor() const;

  /// A plan has run for the first time.
  void begin(const TrialTiming &first);
  /// `duration` is of the two timed stretches together.
  void add(Speedup speedup, Nanoseconds duration);
  /// The same, for a speedup that was reckoned from the floor.
  void add_lower_bound(Speedup speedup, Nanoseconds duration);
  void decide(Verdict outcome, Nanoseconds effort);
  void age(Nanoseconds time);
};

} // namespace kweld::record
