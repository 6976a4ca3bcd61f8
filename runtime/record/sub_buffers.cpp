#include "runtime/record/sub_buffers.h"

#include <algorithm>

namespace kweld::record {

bool nest_sub_buffers(std::span<BufferUse> uses) {
  // Of those that start together, the longest comes first.
  std::ranges::stable_sort(uses, {}, [](const BufferUse &use) {
    Storage &each = *use.storage;
    return std::tuple(&each.whole(), each.origin, ~each.size, !each.unrestricted);
  });
  Storage *outer = nullptr;
  for (const auto &[argument, storage] : uses) {
    if (!outer || &storage->whole() != &outer->whole() ||
        storage->origin >= outer->origin + outer->size)
      outer = storage;
    if (storage == outer)
      continue;
    if (storage->origin + storage->size > outer->origin + outer->size || !outer->unrestricted)
      return false;
    argument->part = storage->allocation.get();
    argument->memory = borrowed(*outer);
    argument->amount += storage->origin - outer->origin;
  }
  return true;
}

} // namespace kweld::record
