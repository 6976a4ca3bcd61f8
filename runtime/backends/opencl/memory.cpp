#include "runtime/backends/opencl/memory.h"

#include <algorithm>

namespace kweld::opencl {
namespace {

constexpr cl_uint pointer_alignment = 128;

/// OpenCL has no empty allocations.
std::size_t driver_size(std::uint64_t size) { return std::max<std::uint64_t>(size, 1); }

tl::unexpected<Error> allocation_failure(std::uint64_t size, cl_int status) {
  return fail(ErrorKind::out_of_memory,
              "cannot allocate " + std::to_string(size) + " bytes: " + status_name(status), status);
}

bool has_intel_usm(const ClContext &context, MemoryKind kind) {
  const cl_device_info query = kind == MemoryKind::host ? CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
                               : kind == MemoryKind::device
                                   ? CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
                                   : CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL;
  return context.usm &&
         query_value<cl_bitfield>(context.cl.clGetDeviceInfo, context.device_id, query) != 0;
}

/// The host may touch coarse-grained memory only while it is mapped, so that is device memory.
bool has_svm(const ClContext &context, MemoryKind kind) {
  const cl_bitfield needed = kind == MemoryKind::device ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                                                        : CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  return context.cl.clSVMAlloc &&
         (query_value<cl_bitfield>(context.cl.clGetDeviceInfo, context.device_id,
                                   CL_DEVICE_SVM_CAPABILITIES) &
          needed) != 0;
}

Result<std::shared_ptr<Allocation>> allocate_buffer(const ClContext &context, std::uint64_t size) {
  cl_int status = CL_SUCCESS;
  MemoryHandle handle(context.cl, context.cl.clCreateBuffer(context.native(), CL_MEM_READ_WRITE,
                                                            driver_size(size), nullptr, &status));
  if (status != CL_SUCCESS)
    return allocation_failure(size, status);
  return std::make_shared<ClBuffer>(std::move(handle), size);
}

Result<std::shared_ptr<Allocation>> allocate_usm(ClContext &context, MemoryKind kind,
                                                 std::uint64_t size) {
  const IntelUsm &usm = *context.usm;
  cl_context native = context.native();
  const auto on_device = kind == MemoryKind::device ? usm.allocate_device : usm.allocate_shared;
  cl_int status = CL_SUCCESS;
  void *address =
      kind == MemoryKind::host
          ? usm.allocate_host(native, nullptr, driver_size(size), pointer_alignment, &status)
          : on_device(native, context.device_id, nullptr, driver_size(size), pointer_alignment,
                      &status);
  if (!address)
    return allocation_failure(size, status);
  return std::make_shared<ClPointer>(context, PointerApi::intel_usm, kind, address, size,
                                     [free = usm.free, native, address] { free(native, address); });
}

Result<std::shared_ptr<Allocation>> allocate_svm(ClContext &context, MemoryKind kind,
                                                 std::uint64_t size) {
  const cl_svm_mem_flags grain = kind == MemoryKind::device ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
  void *address = context.cl.clSVMAlloc(context.native(), CL_MEM_READ_WRITE | grain,
                                        driver_size(size), pointer_alignment);
  if (!address)
    return allocation_failure(size, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  // The pointer keeps the context alive until this has run.
  const auto release = [&context, address] {
    context.finish_queues();
    context.cl.clSVMFree(context.native(), address);
  };
  return std::make_shared<ClPointer>(context, PointerApi::svm, kind, address, size, release);
}

} // namespace

Result<cl_mem> ClBuffer::tail(std::uint64_t offset) {
  const Dispatch &cl = handle_.cl();
  KWELD_TRY(check_bounds(*this, offset, 0));
  // Nothing may be accessed through an empty tail, so any buffer will do.
  if (offset == size())
    return native();

  const std::lock_guard lock(mutex_);
  auto found = tails_.find(offset);
  if (found == tails_.end()) {
    const cl_buffer_region region{offset, size() - offset};
    cl_int status = CL_SUCCESS;
    MemoryHandle made(
        cl, cl.clCreateSubBuffer(native(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    KWELD_TRY(check(status, "making a sub-buffer at byte " + std::to_string(offset)));
    found = tails_.emplace(offset, std::move(made)).first;
  }
  return found->second.get();
}

ClPointer::ClPointer(ClContext &context, PointerApi api, MemoryKind kind, void *address,
                     std::uint64_t size, std::function<void()> on_release)
    : Allocation(kind, size, address), context_(context.shared_from_this()), api_(api),
      on_release_(std::move(on_release)) {
  context_->add_pointer(api_, address);
}

ClPointer::~ClPointer() {
  context_->remove_pointer(api_, address());
  if (on_release_)
    on_release_();
}

bool ClContext::supports(MemoryKind kind) const {
  return kind == MemoryKind::buffer || has_intel_usm(*this, kind) || has_svm(*this, kind);
}

Result<std::shared_ptr<Allocation>> ClContext::allocate(MemoryKind kind, std::uint64_t size) {
  // NVIDIA's driver would fail only when the memory is first used.
  if (kind != MemoryKind::host && size > global_memory_bytes_)
    return allocation_failure(size, CL_INVALID_BUFFER_SIZE);
  if (kind == MemoryKind::buffer)
    return allocate_buffer(*this, size);
  if (has_intel_usm(*this, kind))
    return allocate_usm(*this, kind, size);
  if (has_svm(*this, kind))
    return allocate_svm(*this, kind, size);
  const char *name = kind == MemoryKind::device ? "device"
                     : kind == MemoryKind::host ? "host"
                                                : "shared";
  return fail(ErrorKind::unsupported,
              device_.name + " has no unified " + name + " memory under OpenCL");
}

std::shared_ptr<Allocation> adopt_buffer(Context &context, cl_mem buffer, std::uint64_t size) {
  const Dispatch &cl = ClContext::of(context).cl;
  if (const auto image = describe_image(cl, buffer))
    return std::make_shared<ClBuffer>(MemoryHandle::retain(cl, buffer), *image);
  return std::make_shared<ClBuffer>(
      MemoryHandle::retain(cl, buffer), size,
      query_value<void *>(cl.clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR));
}

std::shared_ptr<Allocation> adopt_pointer(Context &context, PointerApi api, MemoryKind kind,
                                          void *address, std::uint64_t size,
                                          std::function<void()> on_release) {
  return std::make_shared<ClPointer>(ClContext::of(context), api, kind, address, size,
                                     std::move(on_release));
}

cl_mem native_buffer(const Allocation &memory) {
  return memory.kind() == MemoryKind::buffer ? static_cast<const ClBuffer &>(memory).native()
                                             : nullptr;
}

} // namespace kweld::opencl
