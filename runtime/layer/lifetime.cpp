#include "runtime/layer/lifetime.h"

#include "runtime/engine/background.h"
#include "runtime/engine/exit_hook.h"
#include "runtime/engine/stats.h"
#include "runtime/layer/journal.h"
#include "runtime/layer/layer.h"
#include "runtime/layer/watchdog.h"

#include <atomic>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

namespace kweld::layer {
namespace {

/// A forked child has none of our threads, and no report of its own.
std::atomic<pid_t> owning_process{0};

/// What is still held stays so: nobody waits for it, and a driver that is given work while the
/// process exits may crash. A later exit handler that does wait has it issued as usual.
void stop_threads() {
  if (getpid() != owning_process)
    return;
  stop_watchdog();
  Locked()->aside = true;
  background::stop();
}

/// A library's destructors may release a context after the driver's compiler has been torn down,
/// and PoCL then frees what it built for us a second time.
void keep_contexts() {
  Locked()->contexts.for_each([](const ContextState &context) {
    if (context.session && context.session->engine)
      next().clRetainContext(context.handle);
  });
}

void report_at_exit() {
  if (getpid() != owning_process)
    return;
  stop_threads();
  keep_contexts();
  write_report(true);
}

constinit ExitHook stop_before_drivers(stop_threads);

} // namespace

void begin_lifetime() {
  owning_process = getpid();
  begin_report();
  write_stats_at_exit();
  std::atexit(report_at_exit);
  pthread_atfork(nullptr, nullptr, forget_parent);
  watch_for_exit();
}

void watch_for_exit() { stop_before_drivers.arm(); }

} // namespace kweld::layer
