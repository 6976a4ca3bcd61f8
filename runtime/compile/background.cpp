#include "runtime/compile/background.h"

#include "support/exit_hook.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <optional>
#include <unistd.h>
#include <vector>

namespace kweld::background {
namespace {

constexpr std::size_t max_waiting_tasks = 1024;

constinit ExitHook stop_at_exit(stop);

class Pool {
public:
  /// Never destroyed: a driver's callback may reach it at any time.
  static Pool &instance() {
    static auto &pool = *new Pool;
    return pool;
  }

  /// The task's number, or zero if it was not taken.
  std::uint64_t add(Worker worker, Task task, Urgency urgency, bool deferred) {
    if (is_forked_child())
      return 0;
    const std::lock_guard lock(mutex_);
    Line &line = line_of(worker);
    if (stopping_ || line.tasks.size() >= max_waiting_tasks || !start(line))
      return 0;
    line.tasks.push_back({std::move(task), std::move(urgency), ++last_number_, !deferred});
    line.wake.notify_one();
    return last_number_;
  }

  void release(Worker worker, std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    Line &line = line_of(worker);
    if (const auto found = std::ranges::find(line.tasks, number, &Entry::number);
        found != line.tasks.end())
      found->ready = true;
    line.wake.notify_one();
  }

  std::uint64_t greatest_urgency(Worker worker) {
    const std::lock_guard lock(mutex_);
    Line &line = line_of(worker);
    const auto next = next_task(line);
    return next != line.tasks.end() && next->urgency ? next->urgency() : 0;
  }

  void drain(std::optional<Worker> worker) {
    if (is_forked_child())
      return;
    std::unique_lock lock(mutex_);
    done_.wait(lock, [&] { return worker ? is_idle(line_of(*worker)) : all_are_idle(); });
  }

  void stop() {
    if (is_forked_child())
      return;
    std::unique_lock lock(mutex_);
    if (stopping_.exchange(true))
      return;
    for (Line &line : lines_)
      line.wake.notify_one();
    const bool idle = done_.wait_for(lock, patience_, [&] { return all_are_idle(); });
    lock.unlock();
    if (!idle || patience_.count() == 0)
      interrupt();
    for (Line &line : lines_)
      if (line.thread.joinable())
        line.thread.join();
  }

  void interrupt() {
    std::unique_lock lock(mutex_);
    const auto interrupters = interrupters_;
    lock.unlock();
    for (const auto &each : interrupters)
      each();
  }

  [[nodiscard]] bool is_stopping() const { return stopping_; }

  void set_patience(std::chrono::milliseconds patience) {
    const std::lock_guard lock(mutex_);
    patience_ = patience;
  }

  void add_interrupter(std::function<void()> interrupt) {
    const std::lock_guard lock(mutex_);
    interrupters_.push_back(std::move(interrupt));
  }

private:
  struct Entry {
    Task task;
    Urgency urgency;
    std::uint64_t number;
    bool ready;
  };

  struct Line {
    std::list<Entry> tasks;
    std::condition_variable wake;
    bool busy = false;
    std::thread thread;
  };

  [[nodiscard]] bool is_forked_child() const { return getpid() != owner_; }
  Line &line_of(Worker worker) { return lines_[static_cast<std::size_t>(worker)]; }

  std::list<Entry>::iterator next_task(Line &line) const {
    const auto may_run = [&](const Entry &entry) { return stopping_ || entry.ready; };
    const auto best = std::ranges::max_element(line.tasks, {}, [&](const Entry &entry) {
      return std::pair(may_run(entry), entry.urgency ? entry.urgency() : 0);
    });
    return best != line.tasks.end() && may_run(*best) ? best : line.tasks.end();
  }
  bool is_idle(Line &line) const { return !line.busy && next_task(line) == line.tasks.end(); }
  bool all_are_idle() {
    return std::ranges::all_of(lines_, [&](Line &line) { return is_idle(line); });
  }

  bool start(Line &line) {
    stop_at_exit.arm();
    if (!line.thread.joinable())
      line.thread = start_thread([this, &line] { run(line); });
    return line.thread.joinable();
  }

  void run(Line &line) {
    pthread_setname_np(pthread_self(), "kweld");
    std::unique_lock lock(mutex_);
    while (true) {
      line.wake.wait(lock, [&] { return stopping_ || !is_idle(line); });
      if (is_idle(line))
        return;
      std::list<Entry> taken;
      taken.splice(taken.end(), line.tasks, next_task(line));
      line.busy = true;
      lock.unlock();
      stop_at_exit.arm();
      taken.front().task();
      taken.clear();
      lock.lock();
      line.busy = false;
      done_.notify_all();
    }
  }

  const pid_t owner_ = getpid();
  std::mutex mutex_;
  std::condition_variable done_;
  std::array<Line, static_cast<std::size_t>(Worker::tester) + 1> lines_;
  std::uint64_t last_number_ = 0;
  std::atomic<bool> stopping_{false};
  /// A compilation that is nearly done is worth having for the next run.
  std::chrono::milliseconds patience_ = std::chrono::seconds(2);
  std::vector<std::function<void()>> interrupters_;
};

} // namespace

bool post(Worker worker, Task task, Urgency urgency) {
  return Pool::instance().add(worker, std::move(task), std::move(urgency), false) != 0;
}

Task post_deferred(Worker worker, Task task) {
  const std::uint64_t number = Pool::instance().add(worker, std::move(task), nullptr, true);
  return number == 0 ? Task() : [=] { Pool::instance().release(worker, number); };
}

std::uint64_t greatest_urgency(Worker worker) { return Pool::instance().greatest_urgency(worker); }

void drain(Worker worker) { Pool::instance().drain(worker); }
void drain() { Pool::instance().drain(std::nullopt); }

void stop() { Pool::instance().stop(); }

bool is_stopping() { return Pool::instance().is_stopping(); }

void set_patience(std::chrono::milliseconds patience) { Pool::instance().set_patience(patience); }

void add_interrupter(std::function<void()> interrupt) {
  Pool::instance().add_interrupter(std::move(interrupt));
}

void interrupt() { Pool::instance().interrupt(); }

/// A fault must stay deliverable: Intel's driver migrates shared memory in a handler of SIGSEGV.
std::thread start_thread(Task task) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  std::thread thread;
  try {
    thread = std::thread(std::move(task));
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): it is then not joinable
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return thread;
}

} // namespace kweld::background
