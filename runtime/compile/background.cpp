#include "runtime/compile/background.h"

#include "support/exit_hook.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <unistd.h>
#include <vector>

namespace kweld::background {
namespace {

constexpr std::size_t max_waiting_tasks = 1024;

constinit ExitHook stop_at_exit(stop);

struct Entry {
  Task task;
  Priority priority;
  std::uint64_t number;
  bool ready;
};

struct WorkerState {
  std::list<Entry> tasks;
  std::condition_variable wake;
  bool busy = false;
  std::thread thread;
};

/// `mutex` guards all that is neither atomic nor constant.
struct Pool {
  [[nodiscard]] bool is_inherited() const { return getpid() != owner; }
  WorkerState &state_of(Worker worker) { return workers[static_cast<std::size_t>(worker)]; }

  const pid_t owner = getpid();
  std::mutex mutex;
  std::condition_variable done;
  std::array<WorkerState, static_cast<std::size_t>(Worker::tester) + 1> workers;
  std::uint64_t last_number = 0;
  std::atomic<bool> stopping{false};
  /// A compilation that is nearly done is worth having for the next run.
  std::chrono::milliseconds grace_period = std::chrono::seconds(2);
  std::vector<std::function<void()>> interrupters;
};

/// Never destroyed: a driver's callback may reach it at any time.
Pool &pool() {
  static auto &the_pool = *new Pool;
  return the_pool;
}

std::list<Entry>::iterator next_task(WorkerState &worker) {
  const auto may_run = [](const Entry &entry) { return is_stopping() || entry.ready; };
  const auto best = std::ranges::max_element(worker.tasks, {}, [&](const Entry &entry) {
    return std::pair(may_run(entry), entry.priority ? entry.priority() : 0);
  });
  return best != worker.tasks.end() && may_run(*best) ? best : worker.tasks.end();
}

bool is_idle(WorkerState &worker) {
  return !worker.busy && next_task(worker) == worker.tasks.end();
}
bool all_are_idle() { return std::ranges::all_of(pool().workers, is_idle); }

void run_tasks(WorkerState &worker) {
  pthread_setname_np(pthread_self(), "kweld");
  std::unique_lock lock(pool().mutex);
  while (true) {
    worker.wake.wait(lock, [&] { return is_stopping() || !is_idle(worker); });
    if (is_idle(worker))
      return;
    std::list<Entry> taken;
    taken.splice(taken.end(), worker.tasks, next_task(worker));
    worker.busy = true;
    lock.unlock();
    stop_at_exit.arm();
    taken.front().task();
    taken.clear();
    lock.lock();
    worker.busy = false;
    pool().done.notify_all();
  }
}

/// The task's number, or zero if it was not taken.
std::uint64_t add_task(WorkerState &worker, Task task, Priority priority, bool ready) {
  if (pool().is_inherited())
    return 0;
  const std::lock_guard lock(pool().mutex);
  if (is_stopping() || worker.tasks.size() >= max_waiting_tasks)
    return 0;
  stop_at_exit.arm();
  if (!worker.thread.joinable())
    worker.thread = start_thread([&worker] { run_tasks(worker); });
  if (!worker.thread.joinable())
    return 0;
  worker.tasks.push_back({std::move(task), std::move(priority), ++pool().last_number, ready});
  worker.wake.notify_one();
  return pool().last_number;
}

} // namespace

bool post(Worker worker, Task task, Priority priority) {
  return add_task(pool().state_of(worker), std::move(task), std::move(priority), true) != 0;
}

Task post_deferred(Worker worker, Task task) {
  WorkerState &state = pool().state_of(worker);
  const std::uint64_t number = add_task(state, std::move(task), nullptr, false);
  if (number == 0)
    return nullptr;
  return [&state, number] {
    const std::lock_guard lock(pool().mutex);
    if (const auto found = std::ranges::find(state.tasks, number, &Entry::number);
        found != state.tasks.end())
      found->ready = true;
    state.wake.notify_one();
  };
}

std::uint64_t highest_priority(Worker worker) {
  const std::lock_guard lock(pool().mutex);
  WorkerState &state = pool().state_of(worker);
  const auto next = next_task(state);
  return next != state.tasks.end() && next->priority ? next->priority() : 0;
}

void drain(std::optional<Worker> worker) {
  if (pool().is_inherited())
    return;
  std::unique_lock lock(pool().mutex);
  pool().done.wait(lock,
                   [&] { return worker ? is_idle(pool().state_of(*worker)) : all_are_idle(); });
}

void stop() {
  if (pool().is_inherited())
    return;
  std::unique_lock lock(pool().mutex);
  if (pool().stopping.exchange(true))
    return;
  for (WorkerState &worker : pool().workers)
    worker.wake.notify_one();
  const bool idle = pool().done.wait_for(lock, pool().grace_period, all_are_idle);
  lock.unlock();
  if (!idle || pool().grace_period.count() == 0)
    interrupt();
  for (WorkerState &worker : pool().workers)
    if (worker.thread.joinable())
      worker.thread.join();
}

bool is_stopping() { return pool().stopping; }

void set_grace_period(std::chrono::milliseconds grace_period) {
  const std::lock_guard lock(pool().mutex);
  pool().grace_period = grace_period;
}

void add_interrupter(std::function<void()> interrupt) {
  const std::lock_guard lock(pool().mutex);
  pool().interrupters.push_back(std::move(interrupt));
}

void interrupt() {
  std::unique_lock lock(pool().mutex);
  const auto interrupters = pool().interrupters;
  lock.unlock();
  for (const auto &each : interrupters)
    each();
}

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
