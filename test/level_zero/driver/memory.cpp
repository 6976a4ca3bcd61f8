#include "test/level_zero/driver/driver.h"

#include <cstdlib>
#include <cstring>

namespace kweld::test::level_zero {
namespace {

/// New and freed memory begins with this many bytes of rubbish, so that relying on either shows.
constexpr std::size_t spoiled_bytes = 1 << 20;
/// DPC++'s pools rely on every allocation beginning a page, as it does with Intel's driver.
constexpr std::size_t page_bytes = 65536;

ze_result_t allocate(ze_context_handle_t context, ze_memory_type_t type, const void *chain,
                     std::size_t size, std::size_t alignment, ze_device_handle_t device,
                     void **out) {
  const std::scoped_lock lock(state().mutex);
  const Profile &profile = *context->profile;
  if (state().lost)
    return ZE_RESULT_ERROR_DEVICE_LOST;
  const auto *relaxed = find_in_chain<ze_relaxed_allocation_limits_exp_desc_t>(
      chain, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  if (size == 0 || (size > profile.memory_bytes / 2 &&
                    !(relaxed && profile.has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME))))
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  require(type != ZE_MEMORY_TYPE_SHARED || profile.shared_memory, "there is no shared memory");
  if (context->allocated_bytes + size > profile.memory_bytes)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  if (posix_memalign(out, std::max(alignment, page_bytes), size) != 0)
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  std::memset(*out, 0xa5, std::min(size, spoiled_bytes));

  Allocation &allocation = state().allocations[static_cast<const char *>(*out)];
  allocation.context = context;
  allocation.device = device;
  allocation.start = *out;
  allocation.type = type;
  allocation.size = size;
  context->allocated_bytes += size;
  ++context->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t allocate_device(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *wanted,
                            auto... rest) {
  return allocate(context, ZE_MEMORY_TYPE_DEVICE, wanted->pNext, rest...);
}

ze_result_t allocate_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *wanted,
                          std::size_t size, std::size_t alignment, void **out) {
  return allocate(context, ZE_MEMORY_TYPE_HOST, wanted->pNext, size, alignment, nullptr, out);
}

ze_result_t allocate_shared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *wanted,
                            const ze_host_mem_alloc_desc_t *, auto... rest) {
  return allocate(context, ZE_MEMORY_TYPE_SHARED, wanted->pNext, rest...);
}

ze_result_t free_memory(ze_context_handle_t context, void *address) {
  const std::scoped_lock lock(state().mutex);
  const auto found = state().allocations.find(static_cast<const char *>(address));
  require(found != state().allocations.end() && found->second.context == context,
          "the freed address is not an allocation of this context");
  explicit_bzero(address, std::min(found->second.size, spoiled_bytes));
  context->allocated_bytes -= found->second.size;
  --context->users;
  state().allocations.erase(found);
  std::free(address);
  return ZE_RESULT_SUCCESS;
}

ze_result_t free_memory_ext(ze_context_handle_t context, const ze_memory_free_ext_desc_t *,
                            void *address) {
  return free_memory(context, address);
}

ze_result_t get_address_range(ze_context_handle_t, const void *address, void **start,
                              std::size_t *size) {
  const std::scoped_lock lock(state().mutex);
  const Allocation *allocation = allocation_at(address, 0);
  if (allocation && start)
    *start = allocation->start;
  if (allocation && size)
    *size = allocation->size;
  return allocation ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNKNOWN;
}

ze_result_t describe_memory(ze_context_handle_t, const void *address,
                            ze_memory_allocation_properties_t *out, ze_device_handle_t *device) {
  const std::scoped_lock lock(state().mutex);
  const Allocation *allocation = allocation_at(address, 0);
  out->type = allocation ? allocation->type : ZE_MEMORY_TYPE_UNKNOWN;
  out->pageSize = page_bytes;
  if (device)
    *device = allocation ? allocation->device : nullptr;
  return ZE_RESULT_SUCCESS;
}

} // namespace

Allocation *allocation_at(const void *address, std::size_t size) {
  const auto *bytes = static_cast<const char *>(address);
  auto found = state().allocations.upper_bound(bytes);
  if (found == state().allocations.begin())
    return nullptr;
  auto &[start, allocation] = *--found;
  const std::size_t offset = bytes - start;
  if (offset >= allocation.size)
    return nullptr;
  require(size <= allocation.size - offset, "a command reaches past the end of an allocation");
  return &allocation;
}

DRIVER_TABLE(Mem, ze_mem_dditable_t) {
  table->pfnAllocDevice = DRIVER_ENTRY(zeMemAllocDevice, allocate_device);
  table->pfnAllocHost = DRIVER_ENTRY(zeMemAllocHost, allocate_host);
  table->pfnAllocShared = DRIVER_ENTRY(zeMemAllocShared, allocate_shared);
  table->pfnGetAddressRange = DRIVER_ENTRY(zeMemGetAddressRange, get_address_range);
  table->pfnGetAllocProperties = DRIVER_ENTRY(zeMemGetAllocProperties, describe_memory);
  table->pfnFree = DRIVER_ENTRY(zeMemFree, free_memory);
  table->pfnFreeExt = DRIVER_ENTRY(zeMemFreeExt, free_memory_ext);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
