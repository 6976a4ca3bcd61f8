#include "runtime/backends/level_zero/memory.h"

#include "runtime/backends/level_zero/interop.h"

#include <algorithm>

namespace kweld::level_zero {
namespace {

constexpr std::size_t allocation_alignment = 128;

class ZeAllocation final : public Allocation {
public:
  ZeAllocation(SessionPtr session, MemoryKind kind, std::uint64_t size, void *start)
      : Allocation(kind, size, kind == MemoryKind::buffer ? nullptr : start),
        session_(std::move(session)), start_(static_cast<char *>(start)) {}

  ~ZeAllocation() override {
    if (!session_)
      return;
    session_->release_when_idle(std::shared_ptr<void>(start_, [session = session_](void *start) {
      if (!driver_is_gone())
        ze().zeMemFree(session->context(), start);
    }));
  }

  [[nodiscard]] char *start() const { return start_; }

private:
  /// Null for borrowed memory.
  SessionPtr session_;
  char *start_;
};

ze_result_t ask_driver(const Session &session, MemoryKind kind, std::size_t size, void **start) {
  const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  switch (kind) {
  case MemoryKind::host:
    return ze().zeMemAllocHost(session.context(), &on_host, size, allocation_alignment, start);
  case MemoryKind::shared:
    return ze().zeMemAllocShared(session.context(), &on_device, &on_host, size,
                                 allocation_alignment, session.device(), start);
  case MemoryKind::buffer:
  case MemoryKind::device:
    break;
  }
  return ze().zeMemAllocDevice(session.context(), &on_device, size, allocation_alignment,
                               session.device(), start);
}

} // namespace

bool supports_memory(const Capabilities &capabilities, MemoryKind kind) {
  return (kind != MemoryKind::host || capabilities.host_memory) &&
         (kind != MemoryKind::shared || capabilities.shared_memory);
}

Result<std::shared_ptr<Allocation>> allocate_memory(const SessionPtr &session, MemoryKind kind,
                                                    std::uint64_t size) {
  const Capabilities &capabilities = session->capabilities();
  if (!supports_memory(capabilities, kind))
    return fail(ErrorKind::unsupported, capabilities.description.name + " has no " +
                                            (kind == MemoryKind::host ? "host" : "shared") +
                                            " memory");
  if (size > capabilities.max_allocation_bytes)
    return fail(ErrorKind::out_of_memory, "cannot allocate " + std::to_string(size) +
                                              " bytes: the device's limit is " +
                                              std::to_string(capabilities.max_allocation_bytes));

  // Level Zero refuses zero bytes.
  const std::size_t reserved = std::max<std::size_t>(size, 1);
  void *start = nullptr;
  session->collect(/*wait=*/false);
  ze_result_t result = ask_driver(*session, kind, reserved, &start);
  if (result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY) {
    session->collect(/*wait=*/true);
    result = ask_driver(*session, kind, reserved, &start);
  }
  if (result != ZE_RESULT_SUCCESS)
    return driver_error(result, "allocate " + std::to_string(size) + " bytes");
  return std::make_shared<ZeAllocation>(session, kind, size, start);
}

std::shared_ptr<Allocation> adopt_memory(void *start, std::uint64_t size) {
  return std::make_shared<ZeAllocation>(nullptr, MemoryKind::device, size, start);
}

char *device_address(const Allocation &allocation, std::uint64_t offset) {
  return static_cast<const ZeAllocation &>(allocation).start() + offset;
}

} // namespace kweld::level_zero
