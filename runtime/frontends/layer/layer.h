#pragma once

#include "runtime/frontends/layer/objects.h"

namespace kweld::layer {

class Proxy;
struct CommandBufferState;

/// The program's objects, by handle. It is never destroyed: programs call OpenCL from exit
/// handlers.
struct Layer {
  HandleTable<ContextState> contexts;
  /// A queue or a buffer leaves its table under its context's lock.
  HandleTable<QueueState> queues;
  HandleTable<MemoryState> memories;
  HandleTable<ProgramState> programs;
  HandleTable<KernelState> kernels;
  HandleTable<Proxy> proxies;
  HandleTable<CommandBufferState> command_buffers;
  HandleTable<OpenUserEvent> user_events;
  HandleTable<SamplerState> samplers;
  /// Samplers count too.
  std::atomic<std::uint64_t> memories_made{0};
  /// The event of the latest marker or barrier that the driver was given. It is only compared.
  std::atomic<cl_event> latest_marker{nullptr};
};

/// A forked child gets a new one, since another thread may have been changing the old.
inline Layer *layer = nullptr;

/// Answers a query as a driver would.
inline cl_int answer(const void *bytes, std::size_t size, std::size_t room, void *value,
                     std::size_t *size_ret) {
  if (value && room < size)
    return CL_INVALID_VALUE;
  if (value)
    std::memcpy(value, bytes, size);
  if (size_ret)
    *size_ret = size;
  return CL_SUCCESS;
}

} // namespace kweld::layer
