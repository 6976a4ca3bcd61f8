#include "runtime/record/watchdog.h"

#include "runtime/compile/background.h"
#include "runtime/config/settings.h"
#include "runtime/record/journal.h"

#include <condition_variable>
#include <thread>

namespace kweld::record {
namespace {

/// It ticks on for a while, so that a loop which waits in each iteration need not wake it.
constexpr std::uint32_t lingering_ticks = 100;

/// Says whether the session is still to be watched.
bool tick(Session &session) {
  const Lock lock(session);
  std::vector<Holder *> &holding = session.holding;
  session.watched_ticks = holding.empty() ? session.watched_ticks - 1 : lingering_ticks;
  // A queue that stops holding gives its place to the last.
  for (std::size_t i = holding.size(); i-- > 0;)
    if (i < holding.size())
      holding[i]->tick();
  return session.watched_ticks > 0;
}

class Watchdog {
public:
  void add(std::weak_ptr<Session> session) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable() && !stopped_)
      thread_ = background::start_thread([this] { run(); });
    sessions_.push_back(std::move(session));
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
  void run() {
    constexpr std::uint64_t a_day_in_ms = 86'400'000;
    const std::chrono::microseconds interval(
        500 * std::clamp<std::uint64_t>(settings().hold_ms, 1, a_day_in_ms));
    for (std::uint64_t ticks = 1; await_tick(interval); ++ticks) {
      for (const auto &each : take_sessions())
        if (const auto session = each.lock(); session && tick(*session))
          add(each);
      // A program that runs until it is interrupted should still be explained.
      if (ticks % (4 * lingering_ticks) == lingering_ticks)
        write_report(false);
    }
  }

  std::vector<std::weak_ptr<Session>> take_sessions() {
    const std::lock_guard lock(mutex_);
    return std::exchange(sessions_, {});
  }

  bool await_tick(std::chrono::microseconds interval) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopped_ || !sessions_.empty(); });
    changed_.wait_for(lock, interval, [this] { return stopped_; });
    return !stopped_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  std::vector<std::weak_ptr<Session>> sessions_;
  bool stopped_ = false;
};

Watchdog &watchdog() {
  static auto *const the_watchdog = new Watchdog;
  return *the_watchdog;
}

} // namespace

void watch(Session &session) {
  if (std::exchange(session.watched_ticks, lingering_ticks) == 0)
    watchdog().add(session.weak_from_this());
}
void stop_watchdog() { watchdog().stop(); }

} // namespace kweld::record
