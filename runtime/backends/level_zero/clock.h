#pragma once

#include "runtime/backends/level_zero/capabilities.h"
#include "runtime/execute/backend.h"

#include <chrono>
#include <mutex>

namespace kweld::level_zero {

/// A device's clock, widened to 64 bits. The hardware's own wraps within minutes.
class Clock {
public:
  Clock(ze_device_handle_t device, const Timer &timer) : device_(device), timer_(timer) {}

  /// In ticks.
  Result<std::uint64_t> now();

  /// The times of a command that was submitted when `now` gave `submitted`.
  [[nodiscard]] Timestamps timestamps(std::uint64_t submitted,
                                      const ze_kernel_timestamp_data_t &recorded) const;

private:
  ze_device_handle_t device_;
  Timer timer_;
  std::mutex mutex_;
  std::uint64_t last_ticks_ = 0;
  std::optional<std::chrono::steady_clock::time_point> last_read_;
};

} // namespace kweld::level_zero
