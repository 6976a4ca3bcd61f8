#pragma once

#include "runtime/backends/opencl/context.h"

#include <map>

namespace kweld::opencl {

/// A buffer or an image.
class ClBuffer final : public Allocation {
public:
  ClBuffer(MemoryHandle handle, std::uint64_t size, const void *host = nullptr)
      : Allocation(MemoryKind::buffer, size, nullptr, host), handle_(std::move(handle)) {}
  ClBuffer(MemoryHandle handle, const Image &image)
      : Allocation(image), handle_(std::move(handle)) {}

  [[nodiscard]] cl_mem native() const { return handle_.get(); }
  /// A sub-buffer that runs from `offset` to the end. It lives as long as this does: PoCL walks a
  /// buffer's list of sub-buffers without a lock, while a command that ends may free one.
  Result<cl_mem> tail(std::uint64_t offset);

private:
  MemoryHandle handle_;
  std::mutex mutex_;
  std::map<std::uint64_t, MemoryHandle> tails_;
};

class ClPointer final : public Allocation {
public:
  ClPointer(ClContext &context, PointerApi api, MemoryKind kind, void *address, std::uint64_t size,
            std::function<void()> on_release);
  ~ClPointer() override;

  [[nodiscard]] PointerApi api() const { return api_; }
  [[nodiscard]] void *at(std::uint64_t offset) const {
    return static_cast<char *>(address()) + offset;
  }

private:
  ClContextPtr context_;
  PointerApi api_;
  std::function<void()> on_release_;
};

/// Null if it is a buffer.
inline ClPointer *as_pointer(Allocation &memory) {
  return memory.kind() == MemoryKind::buffer ? nullptr : static_cast<ClPointer *>(&memory);
}

} // namespace kweld::opencl
