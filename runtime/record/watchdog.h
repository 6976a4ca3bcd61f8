#pragma once

#include "runtime/record/session.h"

// A thread that issues held commands when a program launches, then neither waits nor flushes.

namespace kweld::record {

/// For a locked session that has begun to hold commands.
void watch(Session &session);
void stop_watchdog();

} // namespace kweld::record
