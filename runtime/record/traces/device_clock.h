#pragma once

#include "runtime/execute/backend.h"

namespace kweld::record {

/// Tells when events complete, also on queues that do not profile. The time of a callback would not
/// do: NVIDIA's driver makes them in bunches, milliseconds late.
class DeviceClock {
public:
  /// It is given the time in the device's nanoseconds, on any thread.
  using Listener = std::function<void(Result<std::uint64_t>)>;

  explicit DeviceClock(Context &context) : context_(context) {}

  /// The event's queue must have been flushed.
  Result<> read_after(const DriverEventPtr &event, Listener listener);

private:
  Context &context_;
  std::shared_ptr<DriverQueue> queue_;
  std::shared_ptr<Allocation> word_;
};

} // namespace kweld::record
