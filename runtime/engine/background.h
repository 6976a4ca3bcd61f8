#pragma once

#include "runtime/engine/backend.h"

// One thread for the whole process, started when it is first needed. It is stopped before any
// driver is torn down at exit; a forked child has none.

namespace kweld::background {

using Task = std::function<void()>;

/// False if the task was not taken, because too many wait or the process is exiting.
[[nodiscard]] bool post(Task task);

/// Runs the task once the event is complete. If the process exits first, it still runs, then.
void post_after(DriverEvent &event, Task task);

/// Waits for every task whose turn has come.
void drain();

/// Runs the tasks that are left, which should skip what `is_stopping` makes pointless. If that
/// takes long, it calls the interrupter. Nothing is taken afterwards.
void stop();
[[nodiscard]] bool is_stopping();

/// Sets what makes a task give up waiting for the compiler or the network.
void set_interrupter(std::function<void()> interrupt);

} // namespace kweld::background
