#include "runtime/execute/address_map.h"

#include <cstring>
#include <mutex>

namespace kweld {

void AddressMap::add(std::shared_ptr<Allocation> memory) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory->address());
  const std::lock_guard lock(mutex_);
  allocations_[start].swap(memory);
  is_empty_ = false;
}

std::shared_ptr<Allocation> AddressMap::remove(const void *start) {
  const std::lock_guard lock(mutex_);
  auto node = allocations_.extract(reinterpret_cast<std::uintptr_t>(start));
  is_empty_ = allocations_.empty();
  return node ? std::move(node.mapped()) : nullptr;
}

std::optional<Location> AddressMap::find(const void *address) const {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const std::shared_lock lock(mutex_);
  const auto next = allocations_.upper_bound(number);
  if (next == allocations_.begin())
    return std::nullopt;
  const auto &[start, memory] = *std::prev(next);
  if (number - start > memory->size())
    return std::nullopt;
  return Location{memory, number - start};
}

void AddressMap::find_embedded(Argument &argument) const {
  argument.embedded.clear();
  for (std::uint32_t at = 0; at + sizeof(void *) <= argument.bytes.size(); at += sizeof(void *)) {
    const void *word = nullptr;
    std::memcpy(&word, argument.bytes.data() + at, sizeof(word));
    if (auto location = find(word))
      argument.embedded.push_back({at, std::move(location->memory), location->offset});
  }
}

} // namespace kweld
