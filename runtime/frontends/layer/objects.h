#pragma once

#include "runtime/backends/opencl/handle.h"
#include "runtime/backends/opencl/interop.h"
#include "runtime/record/handle_table.h"
#include "runtime/record/mode.h"
#include "runtime/record/recorder.h"

#include <cstring>
#include <deque>
#include <map>

// What the layer knows of the program's objects. It is guarded by their context's lock, but for
// what is atomic or constant, and for a kernel's arguments, which OpenCL lets only one thread at a
// time use.

namespace kweld::layer {

using opencl::query_list;
using opencl::query_value;
using record::Command;
using record::HandleTable;
using record::KernelFunction;
using record::Lock;
using record::Region;
using record::Storage;

/// The layer below ours, or the driver.
inline opencl::Dispatch dispatch_below{};
inline const opencl::Dispatch &next() { return dispatch_below; }

/// Its session serves one device: queues of any other are left alone.
struct ContextState final : record::Session {
  /// Starts the session if need be. False if that failed, or if it serves another device.
  bool serves(cl_device_id wanted);

  bool may_wait_for_program() override;
  void adopt(Storage &storage) override;

  cl_context handle = nullptr;
  std::vector<cl_device_id> devices;
  /// The driver's own extension functions, by name.
  std::map<std::string_view, void *> extensions;

  /// The device that was first built for or launched on.
  cl_device_id device = nullptr;
  std::uint64_t max_work_items = 0;
  std::uint64_t buffer_alignment = 1;
  /// Whether kernels may follow any address of the host's.
  bool has_system_svm = false;
  /// The program's queues that it has yet to release.
  std::size_t queue_count = 0;

  std::atomic<std::size_t> open_user_events{0};
  /// Of commands that run the program's own code, and may not have ended. They are retained.
  std::deque<cl_event> host_commands;
};

/// A user event of the program's, until it is complete.
class OpenUserEvent {
public:
  explicit OpenUserEvent(std::shared_ptr<ContextState> owner) : context(std::move(owner)) {
    ++context->open_user_events;
  }
  OpenUserEvent(const OpenUserEvent &) = delete;
  ~OpenUserEvent() { --context->open_user_events; }

  const std::shared_ptr<ContextState> context;
};

struct QueueState {
  QueueState(std::shared_ptr<ContextState> owner, cl_command_queue queue);
  QueueState(const QueueState &) = delete;
  ~QueueState();

  /// Whether a command can be recorded now.
  bool can_record();

  std::shared_ptr<ContextState> context;
  cl_command_queue handle;
  cl_command_queue_properties properties;
  /// Its commands go straight to the driver.
  bool passes_through;
  record::Recorder recorder;
  /// How many launches it had seen when it last passed a marker on.
  std::uint64_t marked_at = 0;

  /// References that the program has released, but the driver still counts.
  std::size_t spare_references = 0;

  /// The handles of proxies that await their next use.
  std::vector<cl_event> spare_events;
  /// Its proxies in use. For their sake it owns itself once it is released.
  std::size_t events_in_use = 0;
  std::shared_ptr<QueueState> self;
};

/// A memory object. Pipes, and images and buffers that share another object's memory or a
/// graphics API's, have no storage.
struct MemoryState {
  /// Set if it has storage.
  std::shared_ptr<ContextState> context;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<MemoryState> parent;
  /// Counts the memory objects made before it.
  std::uint64_t serial = 0;
};

struct SamplerState {
  /// Absent if it has a vendor's mode or other properties.
  std::optional<std::uint32_t> state;
  /// As a memory object's.
  std::uint64_t serial = 0;
};

/// What a program was last built or compiled from.
struct BuildInput {
  /// Absent if we never saw its source.
  std::optional<Program> source;
  /// Why its kernels cannot be fused; empty if they can.
  std::string unreadable;
  /// The files that it includes are still being found out.
  bool awaits_includes = false;
};

struct ProgramState : BuildInput {
  /// Has its stored traces read, and gives the key that they are stored under.
  std::uint64_t open_traces();

  cl_program handle = nullptr;
  std::shared_ptr<ContextState> context;
  /// It was loaded or linked from compiled code, so building it changes no options.
  bool from_binary = false;
  /// By id. They take effect at the next build.
  std::map<std::uint32_t, std::string> specializations;
  std::uint32_t builds = 0;
  std::shared_ptr<Demand> demand_for_includes;
  std::optional<record::Clock::time_point> first_launch;
  /// Its binaries that were handed out while it awaited its includes.
  std::vector<Digest> binaries;
  /// Under which its traces are stored. Zero until it is needed.
  std::uint64_t key = 0;
  std::shared_ptr<BuiltProgram> built;
  std::map<std::string, std::shared_ptr<KernelFunction>, std::less<>> functions;
};

/// An argument as the program last set it. What it names is looked up only if a launch needs that.
struct ArgumentState {
  enum class Kind : std::uint8_t { unset, bytes, local, address };

  Kind kind = Kind::unset;
  std::string bytes;
  /// The size of local memory, an address, or for bytes the number of memory objects made so far.
  std::uint64_t amount = 0;
};

/// Like `assign`, but an argument's size seldom changes, and the usual sizes take one move.
inline void overwrite(std::string &bytes, const void *value, std::size_t size) {
  if (bytes.size() != size) [[unlikely]]
    bytes.resize(size);
  if (size == sizeof(std::uint64_t))
    std::memcpy(bytes.data(), value, sizeof(std::uint64_t));
  else if (size == sizeof(std::uint32_t))
    std::memcpy(bytes.data(), value, sizeof(std::uint32_t));
  else
    std::memcpy(bytes.data(), value, size);
}

struct KernelState {
  std::shared_ptr<ProgramState> program;
  std::shared_ptr<KernelFunction> function;
  std::vector<ArgumentState> arguments;
  /// Whether clSetKernelExecInfo gave it memory that is not among its arguments.
  bool has_indirect_access = false;
};

} // namespace kweld::layer
