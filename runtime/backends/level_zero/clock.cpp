#include "runtime/backends/level_zero/clock.h"

#include <cmath>

namespace kweld::level_zero {
namespace {

/// How far an engine's counter may lag behind the one that the host reads.
constexpr double max_skew_nanoseconds = 1e6;

std::uint64_t ticks_between(std::uint64_t earlier, std::uint64_t later, std::uint32_t bits) {
  const std::uint64_t mask = bits == 0 || bits >= 64 ? UINT64_MAX : (std::uint64_t{1} << bits) - 1;
  return (later - earlier) & mask;
}

} // namespace

Result<std::uint64_t> Clock::now() {
  const std::scoped_lock lock(mutex_);
  std::uint64_t host = 0;
  std::uint64_t ticks = 0;
  KWELD_TRY(check(ze().zeDeviceGetGlobalTimestamps(device_, &host, &ticks), "read the clock"));
  const auto read = std::chrono::steady_clock::now();
  std::uint64_t elapsed = ticks_between(last_ticks_, ticks, timer_.clock_bits);
  if (last_read_) {
    // The host's clock tells how many whole turns the counter has made meanwhile.
    const double expected = std::chrono::duration<double, std::nano>(read - *last_read_).count() /
                            timer_.nanoseconds_per_tick;
    const std::uint64_t turn = ticks_between(1, 0, timer_.clock_bits) + 1;
    if (turn != 0)
      elapsed += turn * std::llround((expected - static_cast<double>(elapsed)) /
                                     static_cast<double>(turn));
  }
  last_read_ = read;
  return last_ticks_ += elapsed;
}

Timestamps Clock::timestamps(std::uint64_t submitted,
                             const ze_kernel_timestamp_data_t &recorded) const {
  const auto nanoseconds = [&](std::uint64_t ticks) {
    return static_cast<std::uint64_t>(static_cast<long double>(ticks) *
                                      timer_.nanoseconds_per_tick);
  };
  const std::uint32_t bits = timer_.event_bits;
  const auto forward = [&](std::uint64_t from, std::uint64_t to) -> std::uint64_t {
    const auto lag = static_cast<double>(ticks_between(to, from, bits));
    return lag * timer_.nanoseconds_per_tick < max_skew_nanoseconds ? 0
                                                                    : ticks_between(from, to, bits);
  };
  const std::uint64_t started = submitted + forward(submitted, recorded.kernelStart);
  const std::uint64_t ended = started + forward(recorded.kernelStart, recorded.kernelEnd);
  return {nanoseconds(submitted), nanoseconds(submitted), nanoseconds(started), nanoseconds(ended)};
}

} // namespace kweld::level_zero
