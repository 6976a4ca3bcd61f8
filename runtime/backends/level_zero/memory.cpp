#include "runtime/backends/level_zero/context.h"
#include "runtime/backends/level_zero/interop.h"

#include <algorithm>

namespace kweld::level_zero {
namespace {

constexpr std::size_t allocation_alignment = 128;

class ZeAllocation final : public Allocation {
public:
  ZeAllocation(ZeContextPtr context, MemoryKind kind, std::uint64_t size, void *start)
      : Allocation(kind, size, kind == MemoryKind::buffer ? nullptr : start),
        context_(std::move(context)), start_(static_cast<char *>(start)) {}

  ~ZeAllocation() override {
    if (!context_)
      return;
    context_->release_when_idle(std::shared_ptr<void>(start_, [context = context_](void *start) {
      if (!driver_is_gone())
        ze().zeMemFree(context->handle(), start);
    }));
  }

  [[nodiscard]] char *start() const { return start_; }

private:
  /// Null for borrowed memory.
  ZeContextPtr context_;
  char *start_;
};

ze_result_t ask_driver(const ZeContext &context, MemoryKind kind, std::size_t size, void **start) {
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void *limits =
      size > context.capabilities().max_plain_allocation_bytes ? &relaxed : nullptr;
  const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, limits};
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, limits};
  switch (kind) {
  case MemoryKind::host:
    return ze().zeMemAllocHost(context.handle(), &on_host, size, allocation_alignment, start);
  case MemoryKind::shared:
    return ze().zeMemAllocShared(context.handle(), &on_device, &on_host, size, allocation_alignment,
                                 context.device_handle(), start);
  case MemoryKind::buffer:
  case MemoryKind::device:
    break;
  }
  return ze().zeMemAllocDevice(context.handle(), &on_device, size, allocation_alignment,
                               context.device_handle(), start);
}

} // namespace

bool ZeContext::supports(MemoryKind kind) const {
  return (kind != MemoryKind::host || capabilities_.host_memory) &&
         (kind != MemoryKind::shared || capabilities_.shared_memory);
}

Result<std::shared_ptr<Allocation>> ZeContext::allocate(MemoryKind kind, std::uint64_t size) {
  if (!supports(kind))
    return fail(ErrorKind::unsupported, device().name + " has no " +
                                            (kind == MemoryKind::host ? "host" : "shared") +
                                            " memory");
  if (size > capabilities_.max_allocation_bytes)
    return fail(ErrorKind::out_of_memory, "cannot allocate " + std::to_string(size) +
                                              " bytes: the device's limit is " +
                                              std::to_string(capabilities_.max_allocation_bytes));

  // Level Zero refuses zero bytes.
  const std::size_t reserved = std::max<std::size_t>(size, 1);
  void *start = nullptr;
  collect(/*wait=*/false);
  ze_result_t result = ask_driver(*this, kind, reserved, &start);
  if (result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY) {
    collect(/*wait=*/true);
    result = ask_driver(*this, kind, reserved, &start);
  }
  if (result != ZE_RESULT_SUCCESS)
    return driver_error(result, "allocate " + std::to_string(size) + " bytes");
  return std::make_shared<ZeAllocation>(shared_from_this(), kind, size, start);
}

std::shared_ptr<Allocation> adopt_memory(void *start, std::uint64_t size, MemoryKind kind) {
  return std::make_shared<ZeAllocation>(nullptr, kind, size, start);
}

char *device_address(const Allocation &allocation, std::uint64_t offset) {
  return static_cast<const ZeAllocation &>(allocation).start() + offset;
}

} // namespace kweld::level_zero
