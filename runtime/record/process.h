#pragma once

#include "runtime/record/session.h"

// What all sessions share, and the beginning and the end of recording in a process.

namespace kweld::record {

/// Once set, nothing more is recorded.
inline std::atomic<bool> recording_disabled{false};

void add_session(const std::shared_ptr<Session> &session);
/// Those that are still alive.
std::vector<std::shared_ptr<Session>> all_sessions();

void begin_process();
/// Stops our threads and writes the report. It may be called again.
void end_process();
/// Sees to it that our threads stop before any driver that has been loaded since is torn down.
void watch_for_exit();

} // namespace kweld::record
