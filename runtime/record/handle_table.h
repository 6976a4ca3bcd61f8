#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace kweld::record {

/// What a front end knows of one kind of object, by handle. It counts the program's own
/// references and owns an object while there are any. After that the object can still be found for
/// as long as another keeps it alive, since a query may hand its handle back to the program.
/// Every call may come from any thread. No object is destroyed under the table's own lock.
template <class Object> class HandleTable {
public:
  void add(const void *handle, const std::shared_ptr<Object> &object) {
    std::shared_ptr<Object> stale;
    const std::lock_guard lock(mutex_);
    lowest_ = std::min<const void *>(lowest_, handle, std::less());
    highest_ = std::max<const void *>(highest_, handle, std::less());
    // Small allocations that linger between large buffers keep malloc from using those again.
    for (const void *each : released_)
      if (const auto found = entries_.find(each);
          found != entries_.end() && found->second.seen.expired())
        entries_.erase(found);
    released_.clear();
    if (entries_.size() >= sweep_at_) {
      std::erase_if(entries_, [](const auto &entry) { return entry.second.seen.expired(); });
      sweep_at_ = std::max(2 * entries_.size(), sweep_at_);
    }
    Entry &entry = entries_[handle];
    stale = set_owned(handle, entry, object);
    entry.seen = object;
    entry.references = 1;
  }

  [[nodiscard]] std::shared_ptr<Object> find(const void *handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.seen.lock();
  }

  /// Null unless the program holds a reference, which is all that keeps the object. It seldom needs
  /// the lock. If another thread may be releasing the last one, the result may only be tested for
  /// null.
  [[nodiscard]] Object *peek(const void *handle) const {
    for (std::size_t probe = 0; probe < probes; ++probe)
      if (const Slot &each = slots_[slot_index(handle) + probe];
          each.handle.load(std::memory_order_acquire) == handle)
        return handle ? each.object.load(std::memory_order_relaxed) : nullptr;
    if (without_slot_ == 0)
      return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.owned.get();
  }

  /// Whether it is, or lately was, the handle of such an object. Most numbers need no lock.
  [[nodiscard]] bool has_seen(const void *handle) const {
    if (std::less()(handle, lowest_.load()) || std::less()(highest_.load(), handle))
      return false;
    const std::lock_guard lock(mutex_);
    return entries_.contains(handle) || gone_[slot_index(handle)] == handle;
  }

  /// Null if the handle is unknown.
  Object *retain(const void *handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end())
      return nullptr;
    Entry &entry = found->second;
    if (!entry.owned)
      set_owned(handle, entry, entry.seen.lock());
    entry.references += entry.owned ? 1 : 0;
    return entry.owned.get();
  }

  struct Released {
    /// Null if the program held no reference.
    std::shared_ptr<Object> object;
    bool was_last = false;
  };

  Released release(const void *handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || found->second.references == 0)
      return {};
    if (--found->second.references > 0)
      return {found->second.owned, false};
    released_.push_back(gone_[slot_index(handle)] = handle);
    return {set_owned(handle, found->second, nullptr), true};
  }

  /// Those to which the program holds a reference.
  [[nodiscard]] std::vector<std::shared_ptr<Object>> all() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Object>> objects;
    for (const auto &[handle, entry] : entries_)
      if (entry.owned)
        objects.push_back(entry.owned);
    return objects;
  }

private:
  struct Entry {
    std::shared_ptr<Object> owned;
    std::weak_ptr<Object> seen;
    std::uint32_t references = 0;
  };

  struct Slot {
    std::atomic<const void *> handle{nullptr};
    std::atomic<Object *> object{nullptr};
  };

  static constexpr unsigned slot_bits = 10;
  static constexpr std::size_t probes = 4;

  static std::size_t slot_index(const void *handle) {
    return reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15U >> (64 - slot_bits);
  }

  /// Gives back what the entry owned. No slot is ever evicted, so one stays as it is while the
  /// program holds a reference.
  std::shared_ptr<Object> set_owned(const void *handle, Entry &entry,
                                    std::shared_ptr<Object> object) {
    const auto nearby = std::span(slots_).subspan(slot_index(handle), probes);
    const auto slot_of = [&](const void *key) {
      return std::ranges::find(nearby, key, [](auto &each) { return each.handle.load(); });
    };
    if (const auto old = slot_of(handle); old != nearby.end())
      old->handle.store(nullptr, std::memory_order_relaxed);
    else if (entry.owned)
      --without_slot_;
    if (const auto free = slot_of(nullptr); object && free != nearby.end()) {
      free->object.store(object.get(), std::memory_order_relaxed);
      free->handle.store(handle, std::memory_order_release);
    } else if (object) {
      ++without_slot_;
    }
    return std::exchange(entry.owned, std::move(object));
  }

  mutable std::mutex mutex_;
  std::atomic<std::size_t> without_slot_{0};
  /// Bounds of all handles so far.
  std::atomic<const void *> lowest_{
      reinterpret_cast<const void *>(UINTPTR_MAX)}; // NOLINT(performance-no-int-to-ptr)
  std::atomic<const void *> highest_{nullptr};
  std::array<Slot, (1U << slot_bits) + probes> slots_;
  std::unordered_map<const void *, Entry> entries_;
  /// Since the last addition, and the latest for each slot index.
  std::vector<const void *> released_;
  std::array<const void *, 1U << slot_bits> gone_{};
  std::size_t sweep_at_ = 1024;
};

} // namespace kweld::record
