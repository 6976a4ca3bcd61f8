#include "runtime/backends/opencl/context.h"

namespace kweld::opencl {
namespace {

std::optional<IntelUsm> load_intel_usm(const Dispatch &cl, cl_device_id id, const Device &device) {
  if (device.extensions.find("cl_intel_unified_shared_memory") == std::string::npos)
    return std::nullopt;
  auto *platform = query_value<cl_platform_id>(cl.clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  const auto load = [&]<class Function>(Function &function, const char *name) {
    function =
        reinterpret_cast<Function>(cl.clGetExtensionFunctionAddressForPlatform(platform, name));
    return function != nullptr;
  };
  IntelUsm usm;
  if (load(usm.allocate_host, "clHostMemAllocINTEL") &&
      load(usm.allocate_device, "clDeviceMemAllocINTEL") &&
      load(usm.allocate_shared, "clSharedMemAllocINTEL") &&
      load(usm.free, "clMemBlockingFreeINTEL") &&
      load(usm.set_argument, "clSetKernelArgMemPointerINTEL") &&
      load(usm.fill, "clEnqueueMemFillINTEL") && load(usm.copy, "clEnqueueMemcpyINTEL"))
    return usm;
  return std::nullopt;
}

bool has_ended(const EventHandle &event) {
  return query_value<cl_int>(event.cl().clGetEventInfo, event.get(),
                             CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

} // namespace

Result<std::shared_ptr<Context>> adopt_context(const Dispatch &cl, cl_context context,
                                               cl_device_id device) {
  KWELD_ASSIGN(Device description, describe_device(cl, device));
  return std::make_shared<ClContext>(cl, context, device, std::move(description));
}

ClContext::ClContext(const Dispatch &table, cl_context native, cl_device_id id, Device description)
    : cl(table), device_id(id), usm(load_intel_usm(table, id, description)),
      handle_(ContextHandle::retain(table, native)), device_(std::move(description)) {}

ClContext::~ClContext() {
  if (!placeholder_)
    return;
  finish_queues();
  cl.clSVMFree(native(), placeholder_);
}

void ClContext::add_pointer(PointerApi api, void *address) {
  const std::lock_guard lock(mutex_);
  has_svm_pointers_ = has_svm_pointers_ || api == PointerApi::svm;
  if (api == PointerApi::svm)
    svm_pointers_.insert(address);
  else if (std::exchange(has_usm_pointers_, true))
    return;
  ++pointer_generation_;
}

void ClContext::remove_pointer(PointerApi api, void *address) {
  if (api != PointerApi::svm)
    return;
  const std::lock_guard no_launches(freeing_);
  const std::lock_guard lock(mutex_);
  svm_pointers_.erase(svm_pointers_.find(address));
  ++pointer_generation_;
}

void ClContext::allow_indirect_access(cl_kernel kernel) {
  const std::lock_guard lock(mutex_);
  // A driver rejects a kind of memory that it lacks, and then no kernel can reach any.
  const cl_bool yes = CL_TRUE;
  if (has_usm_pointers_)
    for (const cl_kernel_exec_info kind : {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                           CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                           CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL})
      cl.clSetKernelExecInfo(kernel, kind, sizeof(yes), &yes);
  if (!has_svm_pointers_)
    return;
  std::vector<void *> pointers(svm_pointers_.begin(), svm_pointers_.end());
  if (pointers.empty()) {
    if (!placeholder_)
      placeholder_ = cl.clSVMAlloc(native(), CL_MEM_READ_WRITE, sizeof(int), 0);
    pointers.push_back(placeholder_);
  }
  cl.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size() * sizeof(void *),
                         pointers.data());
}

void ClContext::add_queue(cl_command_queue queue) {
  const std::lock_guard lock(mutex_);
  queues_.insert(queue);
}

void ClContext::remove_queue(cl_command_queue queue) {
  const std::lock_guard lock(mutex_);
  queues_.erase(queues_.find(queue));
  if (orphans_.size() == orphans_.capacity())
    std::erase_if(orphans_, has_ended);
  cl_event last = nullptr;
  if (has_svm_pointers_ && cl.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &last) == CL_SUCCESS)
    orphans_.emplace_back(cl, last);
}

void ClContext::finish_queues() {
  std::vector<QueueHandle> queues;
  std::vector<EventHandle> orphans;
  {
    const std::lock_guard lock(mutex_);
    for (cl_command_queue queue : queues_)
      queues.push_back(QueueHandle::retain(cl, queue));
    for (const EventHandle &orphan : orphans_)
      orphans.push_back(EventHandle::retain(cl, orphan.get()));
  }
  for (const QueueHandle &queue : queues)
    cl.clFinish(queue.get());
  for (const EventHandle &orphan : orphans) {
    cl_event event = orphan.get();
    cl.clWaitForEvents(1, &event);
  }
}

} // namespace kweld::opencl
