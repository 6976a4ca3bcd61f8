#pragma once

#include "runtime/record/traces/history.h"

namespace kweld::record {

/// Plain time over fused time, in thousandths.
using Gain = std::uint32_t;
inline constexpr Gain no_gain = 1000;

inline Gain gain_of(double plain, double fused) {
  return static_cast<Gain>(std::clamp(no_gain * plain / std::max(fused, 1.0), 1.0, 1e6));
}

/// How a plan and its launches compared in its trial, on the device alone.
struct Impression {
  /// Zero if unknown.
  Gain gain = 0;
  Nanoseconds plain_time = 0;
  /// Whether the device had nothing else to do.
  bool certain = false;
};

enum class Verdict : std::uint8_t { open, keep, drop, unfusable };

/// Whether replaying a trace makes its loop faster, at one class of sizes. It is stored, so the
/// evidence adds up over runs.
struct Judgement {
  std::uint8_t size_class = 0;
  Verdict verdict = Verdict::open;
  /// Whether a plan has run at these sizes.
  bool fused = false;
  Impression impression;
  /// Of the loop's whole time.
  std::vector<Gain> gains;
  /// The loop's time left until the verdict is looked at again.
  Nanoseconds validity = 0;

  [[nodiscard]] Gain best_guess() const;
  [[nodiscard]] bool favours_fusing() const;
  /// Whether one more timing is likely to settle it.
  [[nodiscard]] bool is_lopsided() const;
  /// What a plain round takes at the least, if that may be enough to show a gain. Else zero.
  [[nodiscard]] Nanoseconds plain_floor() const;

  /// A plan has run for the first time.
  void open(const Impression &first);
  /// `duration` is of the two timed stretches together.
  void add(Gain gain, Nanoseconds duration);
  /// The same, for a gain that was reckoned from the floor.
  void add_lower_bound(Gain gain, Nanoseconds duration);
  void settle(Verdict outcome, Nanoseconds effort);
  void age(Nanoseconds time);
};

} // namespace kweld::record
