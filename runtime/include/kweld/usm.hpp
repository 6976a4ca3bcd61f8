#pragma once

#include <kweld/queue.hpp>

#include <cstddef>
#include <limits>

namespace kweld {

namespace usm {
enum class alloc { host, device, shared, unknown };
} // namespace usm

/// Aligned to 128 bytes, for every queue of the device. Null if there is not enough memory.
/// Throws `errc::feature_not_supported` if the device lacks the kind.
KWELD_API void *malloc(std::size_t bytes, const queue &owner, usm::alloc kind);

/// Commands already submitted may still use the memory. A fusion in progress need not store to it.
KWELD_API void free(void *pointer, const queue &owner);

KWELD_API usm::alloc get_pointer_type(const void *pointer, const queue &owner);

template <class T> T *malloc(std::size_t count, const queue &owner, usm::alloc kind) {
  if (count > std::numeric_limits<std::size_t>::max() / sizeof(T))
    return nullptr;
  return static_cast<T *>(malloc(count * sizeof(T), owner, kind));
}

template <class T> T *malloc_device(std::size_t count, const queue &owner) {
  return malloc<T>(count, owner, usm::alloc::device);
}
template <class T> T *malloc_host(std::size_t count, const queue &owner) {
  return malloc<T>(count, owner, usm::alloc::host);
}
template <class T> T *malloc_shared(std::size_t count, const queue &owner) {
  return malloc<T>(count, owner, usm::alloc::shared);
}

inline void *malloc_device(std::size_t bytes, const queue &owner) {
  return malloc(bytes, owner, usm::alloc::device);
}
inline void *malloc_host(std::size_t bytes, const queue &owner) {
  return malloc(bytes, owner, usm::alloc::host);
}
inline void *malloc_shared(std::size_t bytes, const queue &owner) {
  return malloc(bytes, owner, usm::alloc::shared);
}

} // namespace kweld
