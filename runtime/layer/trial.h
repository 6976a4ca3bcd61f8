#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace kweld::layer {

/// Finds out whether a plan is slower than its parts, by timing a few batches each way. One unfused
/// batch can cost as much as a hundred fused ones, so that waits until the plan has run for a
/// while.
class Trial {
public:
  using Duration = std::chrono::nanoseconds;

  enum class Turn : std::uint8_t { run_fused, time_fused, time_unfused };
  enum class Verdict : std::uint8_t { keep, drop };

  /// What to do with the next batch. A timed one must be followed by `add_time`, but need not be
  /// before the next call.
  Turn next_turn();
  void add_time(Turn turn, Duration time);

  [[nodiscard]] std::optional<Verdict> verdict() const;

private:
  std::uint64_t batches_ = 0;
  bool timing_ = false;
  /// The first unfused batch may include the driver's compiling.
  bool parts_are_warm_ = false;
  std::vector<Duration> fused_;
  std::vector<Duration> unfused_;
};

} // namespace kweld::layer
