#pragma once

#include "runtime/execute/backend.h"

#include <map>
#include <shared_mutex>

namespace kweld {

struct Location {
  std::shared_ptr<Allocation> memory;
  std::uint64_t offset = 0;
};

/// The unified shared memory that a program has not yet freed, by address. It owns a reference to
/// each allocation; recorded launches own theirs.
class AddressMap {
public:
  void add(std::shared_ptr<Allocation> memory);
  /// Null if no allocation starts there.
  std::shared_ptr<Allocation> remove(const void *start);
  /// An address just past an allocation's end belongs to it, unless another starts there.
  [[nodiscard]] std::optional<Location> find(const void *address) const;
  /// Sets `argument.embedded` to the aligned words of its bytes that point into an allocation.
  void find_embedded(Argument &argument) const;

  [[nodiscard]] bool is_empty() const { return is_empty_.load(std::memory_order_relaxed); }

private:
  std::atomic<bool> is_empty_{true};
  mutable std::shared_mutex mutex_;
  std::map<std::uintptr_t, std::shared_ptr<Allocation>> allocations_;
};

} // namespace kweld
