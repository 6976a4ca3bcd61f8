#include "runtime/record/process.h"

#include "runtime/compile/background.h"
#include "runtime/config/stats.h"
#include "runtime/record/journal.h"
#include "runtime/record/mode.h"
#include "runtime/record/watchdog.h"
#include "support/exit_hook.h"

#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

namespace kweld::record {
namespace {

/// A forked child has none of our threads, and no report of its own.
std::atomic<pid_t> owning_process{0};

struct Sessions {
  std::mutex mutex;
  std::vector<std::weak_ptr<Session>> all;
};
Sessions *sessions = nullptr;

/// What the parent held back is the parent's to issue.
void forget_parent() {
  sessions = new Sessions;
  recording_disabled = true;
}

/// What is still held stays so: nobody waits for it, and a driver that is given work while the
/// process exits may crash. A later exit handler that does wait has it issued as usual.
void stop_threads() {
  static std::atomic<bool> stopped{false};
  if (getpid() != owning_process || stopped.exchange(true))
    return;
  stop_watchdog();
  recording_disabled = true;
  // A library's destructors may release a context after the driver's compiler has been torn down,
  // and PoCL then frees what it built for us a second time. It is too late to retain it.
  static auto &kept = *new std::vector(all_sessions());
  for (const auto &session : kept)
    if (const Lock lock(*session); session->traces) {
      session->traces->close();
      session->await_finished();
    }
  background::stop();
}

constinit ExitHook stop_before_drivers(stop_threads);

} // namespace

void add_session(const std::shared_ptr<Session> &session) {
  const std::lock_guard lock(sessions->mutex);
  std::erase_if(sessions->all, [](const auto &each) { return each.expired(); });
  sessions->all.push_back(session);
}

std::vector<std::shared_ptr<Session>> all_sessions() {
  const std::lock_guard lock(sessions->mutex);
  std::vector<std::shared_ptr<Session>> alive;
  for (const auto &each : sessions->all)
    if (auto session = each.lock())
      alive.push_back(std::move(session));
  return alive;
}

void begin_process() {
  sessions = new Sessions;
  owning_process = getpid();
  begin_report();
  write_stats_at_exit();
  std::atexit(end_process);
  if (!holds_every_launch())
    background::set_grace_period({});
  pthread_atfork(nullptr, nullptr, forget_parent);
  watch_for_exit();
}

void end_process() {
  if (getpid() != owning_process)
    return;
  stop_threads();
  write_report(true);
  warn_of_unknown_binaries();
}

void watch_for_exit() { stop_before_drivers.arm(); }

} // namespace kweld::record
