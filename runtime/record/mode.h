#pragma once

#include "runtime/config/settings.h"

#include <atomic>

namespace kweld::record {

/// Set once a session starts on a driver that kweld's own threads must not call.
inline std::atomic<bool> met_thread_unsafe_driver{false};

/// Whether every launch is held back, and not only those that match a trace.
inline bool holds_every_launch() {
  const Settings &set = settings();
  return set.compile == "blocking" || !set.fusion_caching || set.verify || set.explain != "off" ||
         met_thread_unsafe_driver;
}

/// Whether a plan's trial is waited for, under the session's lock.
inline bool waits_for_trials() {
  static const bool waits = settings().verify || (settings().trial && holds_every_launch());
  return waits || met_thread_unsafe_driver.load(std::memory_order_relaxed);
}

} // namespace kweld::record
