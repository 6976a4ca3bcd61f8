#pragma once

#include "runtime/config/settings.h"

namespace kweld::record {

/// Whether every launch is held back, and not only those that match a trace.
inline bool holds_every_launch() {
  const Settings &set = settings();
  return set.compile == "blocking" || !set.fusion_caching || set.verify || set.explain != "off";
}

/// Whether a plan's trial is waited for, under the session's lock.
inline bool waits_for_trials() {
  static const bool waits = settings().verify || (settings().trial && holds_every_launch());
  return waits;
}

} // namespace kweld::record
