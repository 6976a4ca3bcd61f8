#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

// A few threads for the whole process, each started when it is first needed. They are stopped
// before any driver is torn down at exit; a forked child has none.

namespace kweld::background {

using Task = std::function<void()>;
/// Of the waiting tasks, the one for which this is greatest runs first.
using Priority = std::function<std::uint64_t()>;

/// Each runs one task at a time, so that no quick task waits for a slow one of another kind.
enum class Worker : std::uint8_t { loader, writer, compiler, tester };

/// False if the task was not taken, because too many wait or the process is exiting.
[[nodiscard]] bool post(Worker worker, Task task, Priority priority = nullptr);

/// The task waits until what this returns is called, or the process exits. Null if it is not taken.
Task post_deferred(Worker worker, Task task);

/// Runs the task once a driver's event is complete.
template <class Event> bool post_after(Worker worker, Event &event, Task task) {
  const Task release = post_deferred(worker, std::move(task));
  if (release && !event.on_complete([release](const auto &) { release(); }))
    release();
  return release != nullptr;
}

/// Of the tasks that wait for the worker.
[[nodiscard]] std::uint64_t highest_priority(Worker worker);

/// Waits for every task whose turn has come, of one worker or of all.
void drain(std::optional<Worker> worker = std::nullopt);

/// Runs the tasks that are left, which should skip what `is_stopping` makes pointless. If that
/// takes longer than the grace period, it calls the interrupters. Nothing is taken afterwards.
void stop();
[[nodiscard]] bool is_stopping();
void set_grace_period(std::chrono::milliseconds grace_period);

/// Adds something that makes tasks give up waiting for a compiler, a lock or the network.
void add_interrupter(std::function<void()> interrupt);
void interrupt();

/// A thread to which none of the program's signals is delivered, except its own faults. It is
/// not joinable if it could not be started.
std::thread start_thread(Task task);

} // namespace kweld::background
