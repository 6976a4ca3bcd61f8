#include "runtime/backends/level_zero/signal.h"

#include "runtime/backends/level_zero/loader.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

namespace kweld::level_zero {
namespace {

constexpr std::chrono::microseconds shortest_pause{20};
constexpr std::chrono::microseconds longest_pause{1000};

struct Watch {
  DriverEventPtr event;
  CompletionCallback callback;

  /// Runs the callback, and says so, if the command has completed or failed.
  [[nodiscard]] bool fire() const {
    const Result<EventStatus> status = event->status();
    if (status && *status != EventStatus::complete)
      return false;
    callback(status.map([](EventStatus) {}));
    return true;
  }
};

class Watcher {
public:
  void add(Watch watch) {
    const std::scoped_lock lock(mutex_);
    arrived_.push_back(std::move(watch));
    if (!running_)
      std::thread(&Watcher::poll_until_none, this).detach();
    running_ = true;
  }

private:
  std::mutex mutex_;
  std::list<Watch> arrived_;
  bool running_ = false;

  bool take_arrivals(std::list<Watch> &watches) {
    const std::scoped_lock lock(mutex_);
    watches.splice(watches.end(), arrived_);
    running_ = !watches.empty();
    return running_;
  }

  void poll_until_none() {
    std::list<Watch> watches;
    for (auto pause = shortest_pause; take_arrivals(watches); std::this_thread::sleep_for(pause)) {
      const ExitDelay delay;
      if (driver_is_gone())
        return;
      const bool fired = watches.remove_if([](const Watch &watch) { return watch.fire(); }) > 0;
      pause = fired ? shortest_pause : std::min(pause * 2, longest_pause);
    }
  }
};

} // namespace

void call_when_complete(DriverEventPtr event, CompletionCallback callback) {
  // Never destroyed, because its thread may outlive every other object.
  static auto *const watcher = new Watcher;
  Watch watch{std::move(event), std::move(callback)};
  if (!watch.fire())
    watcher->add(std::move(watch));
}

} // namespace kweld::level_zero
