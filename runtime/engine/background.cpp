#include "runtime/engine/background.h"

#include "runtime/engine/exit_hook.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace kweld::background {
namespace {

constexpr std::size_t max_waiting_tasks = 64;
/// A compilation that is nearly done is worth having for the next run.
constexpr std::chrono::seconds patience_at_exit{2};

constinit ExitHook stop_at_exit(stop);

class Worker {
public:
  /// Never destroyed: a driver's callback may reach it at any time.
  static Worker &instance() {
    static auto &worker = *new Worker;
    return worker;
  }

  /// The task's number, or zero if it was not taken.
  std::uint64_t add(Task task, bool deferred) {
    if (is_forked_child())
      return 0;
    const std::lock_guard lock(mutex_);
    if (stopping_ || tasks_.size() >= max_waiting_tasks || !start())
      return 0;
    tasks_.push_back({std::move(task), ++last_number_, !deferred});
    changed_.notify_all();
    return last_number_;
  }

  void release(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find(tasks_, number, &Entry::number); found != tasks_.end())
      found->ready = true;
    changed_.notify_all();
  }

  void drain() {
    if (is_forked_child())
      return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_idle(); });
  }

  void stop() {
    if (is_forked_child())
      return;
    std::unique_lock lock(mutex_);
    if (stopping_.exchange(true) || !thread_.joinable())
      return;
    changed_.notify_all();
    const bool idle = changed_.wait_for(lock, patience_at_exit, [&] { return is_idle(); });
    const auto interrupt = interrupt_;
    lock.unlock();
    if (!idle && interrupt)
      interrupt();
    thread_.join();
  }

  [[nodiscard]] bool is_stopping() const { return stopping_; }

  void set_interrupter(std::function<void()> interrupt) {
    const std::lock_guard lock(mutex_);
    interrupt_ = std::move(interrupt);
  }

private:
  struct Entry {
    Task task;
    std::uint64_t number;
    bool ready;
  };

  [[nodiscard]] bool is_forked_child() const { return getpid() != owner_; }

  std::list<Entry>::iterator next_task() {
    return stopping_ ? tasks_.begin() : std::ranges::find(tasks_, true, &Entry::ready);
  }
  bool is_idle() { return !busy_ && next_task() == tasks_.end(); }

  bool start() {
    stop_at_exit.arm();
    if (thread_.joinable())
      return true;

    // The program's signals must reach the program's threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    try {
      thread_ = std::thread([this] { run(); });
    } catch (const std::system_error &) {
      stopping_ = true;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return thread_.joinable();
  }

  void run() {
    pthread_setname_np(pthread_self(), "kweld");
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return stopping_ || !is_idle(); });
      if (is_idle())
        return;
      std::list<Entry> taken;
      taken.splice(taken.end(), tasks_, next_task());
      busy_ = true;
      lock.unlock();
      stop_at_exit.arm();
      taken.front().task();
      taken.clear();
      lock.lock();
      busy_ = false;
      changed_.notify_all();
    }
  }

  const pid_t owner_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> tasks_;
  std::uint64_t last_number_ = 0;
  bool busy_ = false;
  std::atomic<bool> stopping_{false};
  std::function<void()> interrupt_;
  std::thread thread_;
};

} // namespace

bool post(Task task) { return Worker::instance().add(std::move(task), false) != 0; }

void post_after(DriverEvent &event, Task task) {
  const std::uint64_t number = Worker::instance().add(std::move(task), true);
  const auto release = [number](const Result<> &) { Worker::instance().release(number); };
  if (number != 0 && !event.on_complete(release))
    release({});
}

void drain() { Worker::instance().drain(); }

void stop() { Worker::instance().stop(); }

bool is_stopping() { return Worker::instance().is_stopping(); }

void set_interrupter(std::function<void()> interrupt) {
  Worker::instance().set_interrupter(std::move(interrupt));
}

} // namespace kweld::background
