#include "runtime/layer/trial.h"

#include <algorithm>
#include <utility>

namespace kweld::layer {
namespace {

constexpr std::uint64_t untimed_batches = 2;
constexpr std::size_t first_samples = 3;
constexpr std::size_t full_samples = 9;
constexpr std::chrono::milliseconds time_before_parts{250};
/// Gains above the first ratio need no second look. Losses below the second are within the noise.
constexpr double clear_gain = 2;
constexpr double clear_loss = 1.05;

Trial::Duration median_of(std::vector<Trial::Duration> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

} // namespace

Trial::Turn Trial::next_turn() {
  if (++batches_ <= untimed_batches || timing_ || verdict())
    return Turn::run_fused;
  const bool estimated = fused_.size() >= first_samples;
  if (estimated && unfused_.empty() && median_of(fused_) * batches_ < time_before_parts)
    return Turn::run_fused;
  timing_ = true;
  return estimated && unfused_.size() <= fused_.size() - first_samples ? Turn::time_unfused
                                                                       : Turn::time_fused;
}

void Trial::add_time(Turn turn, Duration time) {
  timing_ = false;
  if (turn == Turn::time_fused)
    fused_.push_back(time);
  else if (std::exchange(parts_are_warm_, true))
    unfused_.push_back(time);
}

std::optional<Trial::Verdict> Trial::verdict() const {
  if (unfused_.empty())
    return std::nullopt;
  if (median_of(unfused_) > clear_gain * median_of(fused_))
    return Verdict::keep;
  if (unfused_.size() < full_samples)
    return std::nullopt;
  return median_of(fused_) > clear_loss * median_of(unfused_) ? Verdict::drop : Verdict::keep;
}

} // namespace kweld::layer
