#include "runtime/frontends/layer/lifetime.h"

#include "runtime/compile/background.h"
#include "runtime/config/stats.h"
#include "runtime/frontends/layer/journal.h"
#include "runtime/frontends/layer/layer.h"
#include "runtime/frontends/layer/watchdog.h"
#include "support/exit_hook.h"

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
  static std::atomic<bool> stopped{false};
  if (getpid() != owning_process || stopped.exchange(true))
    return;
  stop_watchdog();
  {
    const Locked layer;
    layer->aside = true;
    layer->contexts.for_each([](const std::shared_ptr<ContextState> &context) {
      if (context->session && context->session->traces)
        context->session->traces->close();
      // A library's destructors may release a context after the driver's compiler has been torn
      // down, and PoCL then frees what it built for us a second time. It is too late to retain it.
      static auto &kept = *new std::vector<std::shared_ptr<ContextState>>;
      kept.push_back(context);
    });
  }
  background::stop();
}

constinit ExitHook stop_before_drivers(stop_threads);

} // namespace

void begin_lifetime() {
  owning_process = getpid();
  begin_report();
  write_stats_at_exit();
  std::atexit(end_lifetime);
  if (!holds_every_launch())
    background::set_patience({});
  pthread_atfork(nullptr, nullptr, forget_parent);
  watch_for_exit();
}

void end_lifetime() {
  if (getpid() != owning_process)
    return;
  stop_threads();
  write_report(true);
}

void watch_for_exit() { stop_before_drivers.arm(); }

} // namespace kweld::layer
