#pragma once

#include "runtime/backends/opencl/interop.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/engine.h"
#include "runtime/execute/event.h"
#include "runtime/model/refusal.h"
#include "runtime/record/traces/trace_library.h"

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What the layer knows of the program's objects. It is guarded by the layer's lock, but for what is
// atomic and for a kernel's arguments, which OpenCL lets only one thread at a time use.

namespace kweld::layer {

class BatchObserver;
class Recorder;
struct ContextState;

/// A buffer, a sub-buffer, or shared memory with an address.
struct Storage : record::Usage {
  const ContextState *context = nullptr;
  cl_mem buffer = nullptr;
  /// Of shared memory, or of the host's memory that a buffer uses.
  void *address = nullptr;
  opencl::PointerApi api = opencl::PointerApi::svm;
  MemoryKind kind = MemoryKind::buffer;
  /// Of a sub-buffer.
  std::shared_ptr<Storage> parent;
  std::uint64_t origin = 0;
  /// Whether kernels may both read and write it.
  bool unrestricted = true;
  /// It was given its contents when it was made, and no launch has used it yet.
  bool filled = false;
  /// Made when a held launch first names it.
  std::shared_ptr<Allocation> allocation;
  /// The latest queue to use it.
  cl_command_queue queue = nullptr;
  /// Arguments of held launches, on any queue. For their sake it owns itself once it is released.
  std::uint32_t held_uses = 0;
  std::shared_ptr<Storage> self;

  // The rest is kept with the whole buffer, and counts its sub-buffers in.

  /// The program's references, and the arguments of held launches.
  std::uint32_t references = 1;
  std::uint32_t all_held_uses = 0;
  std::uint32_t maps = 0;
  /// An image or the host can read it without a reference.
  bool exposed = false;
  /// Its bytes are another allocation's too, or may change while a kernel runs.
  bool untracked = false;

  [[nodiscard]] Storage &whole() { return parent ? *parent : *this; }
  [[nodiscard]] bool unreachable() const { return references == 0 && maps == 0 && !exposed; }
};

/// A part of an allocation.
struct Region {
  Storage *storage = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A memory object. Images, pipes and objects shared with a graphics API have no storage.
struct MemoryState {
  std::shared_ptr<Storage> storage;
  std::shared_ptr<MemoryState> parent;
  /// Counts the memory objects made before it.
  std::uint64_t serial = 0;
};

/// The engine of a context. It serves one device: queues of any other are left alone.
struct Session {
  cl_device_id device = nullptr;
  std::shared_ptr<Engine> engine;
  std::shared_ptr<BatchObserver> observer;
  std::unique_ptr<record::TraceLibrary> traces;
  /// Whether the device has memory of its own.
  bool is_discrete = false;
  std::uint64_t global_memory_bytes = 0;
  std::uint64_t max_work_items = 0;
  std::uint64_t buffer_alignment = 1;
};

struct ContextState {
  cl_context handle = nullptr;
  cl_platform_id platform = nullptr;
  std::vector<cl_device_id> devices;
  /// Begun at the first build or launch. It has no engine if that failed.
  std::optional<Session> session;
  /// The driver's own extension functions, by name.
  std::map<std::string_view, void *> extensions;
  /// SVM and USM that has not been freed, by address.
  std::map<std::uintptr_t, std::shared_ptr<Storage>> pointers;
  std::uint64_t shared_usm_count = 0;

  /// Intel's driver copies shared USM to a discrete device when a kernel is issued, and only then
  /// protects it. So a thread of ours could lose what the program writes in between.
  [[nodiscard]] bool issuing_migrates_memory() const {
    return shared_usm_count > 0 && session->is_discrete;
  }
};

/// What all kernel objects of one name in one program share.
struct KernelFunction {
  std::string name;
  /// The same in every run of the program.
  std::uint32_t token = 0;
  /// Null until its first launch, and if the engine cannot take it.
  std::shared_ptr<const BuiltKernel> built;
  const KernelLimits *limits = nullptr;
  bool prepared = false;
  std::uint64_t launches = 0;
  /// Whether a queue that is skipping launches must look at this one's.
  std::atomic<bool> of_interest{true};
};

struct ProgramState {
  cl_program handle = nullptr;
  std::shared_ptr<ContextState> context;
  /// Absent if we never saw its source.
  std::optional<Program> source;
  /// It was loaded or linked from compiled code, so building it changes no options.
  bool from_binary = false;
  /// By id. They take effect at the next build.
  std::map<std::uint32_t, std::string> specializations;
  /// Why its kernels cannot be fused; empty if they can.
  std::string unreadable;
  /// The files that it includes are still being found out, for the build of that number.
  bool awaits_includes = false;
  std::uint32_t builds = 0;
  std::shared_ptr<Demand> demand_for_includes;
  std::optional<record::Clock::time_point> first_launch;
  /// Its binaries that were handed out meanwhile.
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
  bool reaches_further = false;
};

} // namespace kweld::layer
