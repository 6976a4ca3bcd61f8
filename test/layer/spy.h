#pragma once

#include <CL/cl.h>

#include <atomic>
#include <mutex>
#include <set>

namespace kweld::test {

/// A layer between ours and the driver, which sees what really reaches the driver.
struct Spy {
  /// Only commands on these count. A trial has a queue of its own.
  std::set<cl_command_queue> queues;
  std::mutex queues_mutex;

  std::atomic<int> launches{0};
  std::atomic<int> transfers{0};
  std::atomic<int> builds_on_main_thread{0};
  std::atomic<int> sub_buffers{0};
  std::atomic<int> user_events_made{0};
  std::atomic<int> user_events_set{0};
  std::atomic<int> queue_releases{0};
  /// How often `watched` was a kernel's argument.
  std::atomic<cl_mem> watched{nullptr};
  std::atomic<int> watched_arguments{0};

  /// While this is an error, every launch fails with it.
  std::atomic<cl_int> launch_failure{CL_SUCCESS};
  /// The milliseconds that the driver takes to accept a fused kernel, or any other.
  std::atomic<int> fused_delay{0};
  std::atomic<int> plain_delay{0};
  /// Whether those hold on a trial's queue too.
  std::atomic<bool> delays_trials{false};
  /// A launch on this queue waits until it is another, and sets `stalling` meanwhile.
  std::atomic<cl_command_queue> stalled{nullptr};
  std::atomic<bool> stalling{false};
  /// The next launch calls this, as a driver may call the program back from inside any call.
  std::atomic<void (*)()> inside_launch{nullptr};
  /// Reported as the device's memory, unless zero.
  std::atomic<cl_ulong> global_memory{0};
  /// Whether the device is reported to have memory of its own.
  std::atomic<bool> discrete{false};
  /// From then on, retaining a context aborts.
  std::atomic<bool> torn_down{false};
};

/// The spy offers this extension, which waits for an event and then reads a buffer.
inline constexpr const char *peek_extension = "clPeekBufferTEST";
using PeekFunction = cl_int (*)(cl_command_queue, cl_mem, std::size_t, void *, cl_event);

} // namespace kweld::test
