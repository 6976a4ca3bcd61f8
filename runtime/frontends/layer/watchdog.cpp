#include "runtime/frontends/layer/watchdog.h"

#include "runtime/compile/background.h"
#include "runtime/config/settings.h"
#include "runtime/frontends/layer/journal.h"
#include "runtime/frontends/layer/recorder.h"

#include <condition_variable>
#include <thread>

namespace kweld::layer {
namespace {

class Watchdog {
public:
  void wake() {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable() && !stopped_)
      thread_ = background::start_thread([this] { run(); });
    if (std::exchange(ticks_left_, lingering_ticks) == 0)
      changed_.notify_one();
  }

  void stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    std::thread thread = std::move(thread_);
    lock.unlock();
    changed_.notify_one();
    if (thread.get_id() == std::this_thread::get_id())
      thread.detach();
    else if (thread.joinable())
      thread.join();
  }

private:
  /// It ticks on for a while, so that a loop which waits in each iteration need not wake it.
  static constexpr std::uint32_t lingering_ticks = 100;

  void run() {
    constexpr std::uint64_t a_day_in_ms = 86'400'000;
    const std::chrono::microseconds interval(
        500 * std::clamp<std::uint64_t>(settings().hold_ms, 1, a_day_in_ms));
    for (std::uint64_t ticks = 1; await_tick(interval); ++ticks) {
      tick_queues();
      // A program that runs until it is interrupted should still be explained.
      if (ticks % (4 * lingering_ticks) == lingering_ticks)
        write_report(false);
    }
  }

  void tick_queues() {
    const Locked layer;
    if (!layer->holding.empty())
      wake();
    // A queue that stops holding gives its place to the last.
    for (std::size_t i = layer->holding.size(); i-- > 0;)
      if (i < layer->holding.size())
        layer->holding[i]->tick();
  }

  bool await_tick(std::chrono::microseconds interval) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopped_ || ticks_left_ > 0; });
    changed_.wait_for(lock, interval, [this] { return stopped_; });
    --ticks_left_;
    return !stopped_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  std::uint32_t ticks_left_ = 0;
  bool stopped_ = false;
};

Watchdog &watchdog() {
  static auto *const the_watchdog = new Watchdog;
  return *the_watchdog;
}

} // namespace

void wake_watchdog() { watchdog().wake(); }
void stop_watchdog() { watchdog().stop(); }

} // namespace kweld::layer
