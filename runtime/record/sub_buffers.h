#pragma once

#include "runtime/record/storage.h"

namespace kweld::record {

/// A pointer argument of a batch, and what the program gave for it.
struct BufferUse {
  Argument *argument = nullptr;
  Storage *storage = nullptr;
};

/// The engine takes the memories of a batch to share no byte. So a sub-buffer that lies inside
/// another buffer of the batch is named as a part of that one. No buffer is brought in that the
/// batch does not use, since a driver would migrate or lock all of it. False if two overlap in
/// part.
bool nest_sub_buffers(std::span<BufferUse> uses);

/// A pointer that owns nothing, so that copying it costs no atomic operation.
inline std::shared_ptr<Memory> borrowed(const Storage &storage) {
  return {std::shared_ptr<Memory>(), storage.allocation.get()};
}

} // namespace kweld::record
