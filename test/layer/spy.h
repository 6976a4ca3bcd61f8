#pragma once

#include <CL/cl.h>

#include <atomic>

namespace kweld::test {

/// A layer between ours and the driver, which sees what really reaches the driver.
struct Spy {
  std::atomic<int> launches{0};
  std::atomic<int> transfers{0};
  /// While this is an error, every launch fails with it.
  std::atomic<cl_int> launch_failure{CL_SUCCESS};
  /// Reported as the device's memory, unless zero.
  std::atomic<cl_ulong> global_memory{0};
};

/// The spy offers this extension, which waits for an event and then reads a buffer.
inline constexpr const char *peek_extension = "clPeekBufferTEST";
using PeekFunction = cl_int (*)(cl_command_queue, cl_mem, std::size_t, void *, cl_event);

} // namespace kweld::test
