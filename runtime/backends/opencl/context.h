#pragma once

#include "runtime/backends/opencl/handle.h"
#include "runtime/backends/opencl/interop.h"

#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>

namespace kweld::opencl {

/// The functions of cl_intel_unified_shared_memory.
struct IntelUsm {
  clHostMemAllocINTEL_fn allocate_host = nullptr;
  clDeviceMemAllocINTEL_fn allocate_device = nullptr;
  clSharedMemAllocINTEL_fn allocate_shared = nullptr;
  clMemBlockingFreeINTEL_fn free = nullptr;
  clSetKernelArgMemPointerINTEL_fn set_argument = nullptr;
  clEnqueueMemFillINTEL_fn fill = nullptr;
  clEnqueueMemcpyINTEL_fn copy = nullptr;
};

/// One device of an OpenCL context. Every object made in it keeps it alive.
class ClContext final : public Context, public std::enable_shared_from_this<ClContext> {
public:
  static ClContext &of(Context &context) { return static_cast<ClContext &>(context); }

  ClContext(const Dispatch &table, cl_context native, cl_device_id id, Device description);
  ~ClContext() override;

  [[nodiscard]] cl_context native() const { return handle_.get(); }
  [[nodiscard]] const Device &device() const override { return device_; }

  // These are in module.cpp, memory.cpp, image.cpp and queue.cpp, beside what they make.
  [[nodiscard]] bool accepts(const Program &program) const override;
  Result<std::shared_ptr<Module>> build(const Program &program) override;
  Result<std::shared_ptr<Module>> load(const DeviceCode &code) override;
  Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                              const std::string &build_options) override;
  [[nodiscard]] bool supports(MemoryKind kind) const override;
  Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) override;
  Result<std::shared_ptr<Allocation>> allocate_image(const Image &image) override;
  /// One of its own, so that the program may release the one that it gave a held launch.
  Result<cl_sampler> sampler(std::uint32_t state);
  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) override;

  const Dispatch &cl;
  cl_device_id device_id;
  const std::optional<IntelUsm> usm;

  /// A kernel must be told which memory it may reach through pointers that it loads.
  void add_pointer(PointerApi api, void *address);
  void remove_pointer(PointerApi api, void *address);
  /// Changes whenever `allow_indirect_access` would tell a kernel something new. Zero at first.
  [[nodiscard]] std::uint64_t pointer_generation() const { return pointer_generation_; }
  void allow_indirect_access(cl_kernel kernel);
  /// No shared virtual memory is freed while this is held: a launch reads all that it was told of.
  [[nodiscard]] std::shared_lock<std::shared_mutex> hold_pointers() {
    return std::shared_lock(freeing_);
  }

  /// clSVMFree does not wait for the commands that use the memory, so its caller must.
  void add_queue(cl_command_queue queue);
  void remove_queue(cl_command_queue queue);
  void finish_queues();

private:
  ContextHandle handle_;
  Device device_;
  std::uint64_t global_memory_bytes_ =
      query_value<cl_ulong>(cl.clGetDeviceInfo, device_id, CL_DEVICE_GLOBAL_MEM_SIZE);
  std::mutex mutex_;
  std::shared_mutex freeing_;
  /// Stands in a kernel's list of pointers, which a driver will not replace with an empty one.
  void *placeholder_ = nullptr;
  bool has_svm_pointers_ = false;
  bool has_usm_pointers_ = false;
  std::multiset<void *> svm_pointers_;
  std::atomic<std::uint64_t> pointer_generation_{0};
  std::multiset<cl_command_queue> queues_;
  /// The last commands of queues that are gone, but whose work may not be done.
  std::vector<EventHandle> orphans_;
  std::mutex samplers_mutex_;
  std::map<std::uint32_t, SamplerHandle> samplers_;
};

using ClContextPtr = std::shared_ptr<ClContext>;

DriverEventPtr wrap_event(EventHandle handle);

} // namespace kweld::opencl
