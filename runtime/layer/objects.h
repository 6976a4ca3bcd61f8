#pragma once

#include "runtime/engine/engine.h"
#include "runtime/engine/event.h"
#include "runtime/model/refusal.h"
#include "runtime/opencl/interop.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

// What the layer knows of the program's objects. All of it is guarded by the layer's lock.

namespace kweld::layer {

class BatchObserver;
class Recorder;
struct ContextState;

/// One whole allocation: a buffer with its sub-buffers, or shared memory with an address.
struct Storage {
  const ContextState *context = nullptr;
  std::uint64_t size = 0;
  cl_mem buffer = nullptr;
  /// Of shared memory, or of the host's memory that a buffer uses.
  void *address = nullptr;
  opencl::PointerApi api = opencl::PointerApi::svm;
  MemoryKind kind = MemoryKind::buffer;
  /// Made when a recorded launch first names it.
  std::shared_ptr<Allocation> allocation;

  /// The program's references, to it and to its sub-buffers.
  std::uint32_t references = 1;
  std::uint32_t maps = 0;
  /// An image or the host can read it without a reference.
  bool exposed = false;
  /// Its bytes are another allocation's too, or may change while a kernel runs.
  bool untracked = false;

  /// Arguments of held launches, on any queue.
  std::uint32_t held_uses = 0;
  /// The latest queue to use it, and the first and last of that queue's launches to do so.
  const Recorder *user = nullptr;
  std::uint64_t first_use = 0;
  std::uint64_t last_use = 0;

  [[nodiscard]] bool unreachable() const { return references == 0 && maps == 0 && !exposed; }
};

/// A part of an allocation.
struct Region {
  std::shared_ptr<Storage> storage;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A memory object. Images, pipes and objects shared with a graphics API have no storage.
struct MemoryState {
  Region region;
  std::shared_ptr<MemoryState> parent;
};

/// The engine of a context. It serves one device: queues of any other are left alone.
struct Session {
  cl_device_id device = nullptr;
  std::shared_ptr<Engine> engine;
  std::shared_ptr<BatchObserver> observer;
  std::uint64_t global_memory_bytes = 0;
  std::uint64_t max_work_items = 0;
  std::uint64_t buffer_alignment = 1;
};

struct ContextState {
  cl_context handle = nullptr;
  cl_platform_id platform = nullptr;
  std::vector<cl_device_id> devices;
  /// Begun at the first launch. It has no engine if that failed.
  std::optional<Session> session;
  /// The driver's own extension functions, by name.
  std::map<std::string_view, void *> extensions;
  /// SVM and USM that has not been freed, by address.
  std::map<std::uintptr_t, std::shared_ptr<Storage>> pointers;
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

  /// A kernel whose batches never fuse rests: for a while, its launches go straight to the driver.
  std::uint32_t fruitless = 0;
  std::uint32_t rests = 0;
  std::uint32_t rest_left = 0;
};

struct ProgramState {
  cl_program handle = nullptr;
  std::shared_ptr<ContextState> context;
  /// Absent if we never saw its source.
  std::optional<Program> source;
  /// It was loaded or linked from compiled code, so building it changes no options.
  bool from_binary = false;
  bool was_built = false;
  /// By id. They take effect at the next build.
  std::map<std::uint32_t, std::string> specializations;
  /// Why its kernels cannot be fused; empty if they can.
  std::string unreadable;
  std::shared_ptr<BuiltProgram> built;
  std::map<std::string, std::shared_ptr<KernelFunction>, std::less<>> functions;
};

/// An argument as the program last set it.
struct ArgumentState {
  enum class Kind : std::uint8_t { unset, value, local, null, memory, opaque, untracked };

  Kind kind = Kind::unset;
  std::string bytes;
  /// Setting an argument does not retain it.
  std::weak_ptr<Storage> storage;
  /// An offset into the storage, or the size of local memory.
  std::uint64_t amount = 0;
};

struct KernelState {
  std::shared_ptr<ProgramState> program;
  std::shared_ptr<KernelFunction> function;
  std::vector<ArgumentState> arguments;
  /// Whether clSetKernelExecInfo gave it memory that is not among its arguments.
  bool reaches_further = false;
};

} // namespace kweld::layer
