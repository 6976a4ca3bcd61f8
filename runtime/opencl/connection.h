#pragma once

#include "runtime/opencl/handle.h"
#include "runtime/opencl/interop.h"

#include <mutex>
#include <set>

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

/// What every object of one context and device shares.
class Connection {
public:
  Connection(const Dispatch &table, cl_context native, cl_device_id id, Device description);

  const Dispatch &cl;
  const ContextHandle context;
  cl_device_id device_id;
  const Device device;
  const std::optional<IntelUsm> usm;

  /// A kernel must be told which memory it may reach through pointers that it loads.
  void add_pointer(PointerApi api, void *address);
  void remove_pointer(PointerApi api, void *address);
  /// Changes whenever `allow_indirect_access` would tell a kernel something new. Zero at first.
  [[nodiscard]] std::uint64_t pointer_generation() const { return pointer_generation_; }
  void allow_indirect_access(cl_kernel kernel);

  /// clSVMFree does not wait for the commands that use the memory, so its caller must.
  void add_queue(cl_command_queue queue);
  void remove_queue(cl_command_queue queue);
  void finish_queues();

private:
  std::mutex mutex_;
  bool has_usm_pointers_ = false;
  std::multiset<void *> svm_pointers_;
  std::atomic<std::uint64_t> pointer_generation_{0};
  std::multiset<cl_command_queue> queues_;
  /// The last commands of queues that are gone, but whose work may not be done.
  std::vector<EventHandle> orphans_;
};

using ConnectionPtr = std::shared_ptr<Connection>;

const ConnectionPtr &connection_of(Context &context);

} // namespace kweld::opencl
