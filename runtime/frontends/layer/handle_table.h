#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace kweld::layer {

/// What the layer knows of one kind of OpenCL object, by handle. It counts the program's own
/// references and owns an object while there are any. After that the object can still be found for
/// as long as another keeps it alive, since a query may hand its handle back to the program.
template <class Object> class HandleTable {
public:
  void add(const void *handle, const std::shared_ptr<Object> &object) {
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
    entries_[handle] = {object, object, 1};
    publish(handle, object.get());
  }

  [[nodiscard]] std::shared_ptr<Object> find(const void *handle) const {
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.seen.lock();
  }

  /// Null unless the program holds a reference. It takes none, which the hottest calls save time
  /// by.
  [[nodiscard]] Object *peek(const void *handle) const {
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.owned.get();
  }

  /// Like `peek`, but needs no lock, and may miss. The caller's own reference keeps the object.
  [[nodiscard]] Object *glimpse(const void *handle) const {
    for (std::size_t probe = 0; probe < probes; ++probe)
      if (const Shortcut &each = shortcuts_[place_of(handle) + probe];
          each.handle.load(std::memory_order_acquire) == handle)
        return handle ? each.object : nullptr;
    return nullptr;
  }

  /// Whether it is, or lately was, the handle of such an object.
  [[nodiscard]] bool has_seen(const void *handle) const {
    return entries_.contains(handle) || (handle && gone_[place_of(handle)] == handle);
  }

  /// Null if the handle is unknown.
  Object *retain(const void *handle) {
    const auto found = entries_.find(handle);
    if (found == entries_.end())
      return nullptr;
    found->second.owned = found->second.seen.lock();
    if (!found->second.owned)
      return nullptr;
    ++found->second.references;
    return found->second.owned.get();
  }

  struct Released {
    /// Null if the program held no reference.
    std::shared_ptr<Object> object;
    bool was_last = false;
  };

  Released release(const void *handle) {
    const auto found = entries_.find(handle);
    if (found == entries_.end() || found->second.references == 0)
      return {};
    if (--found->second.references > 0)
      return {found->second.owned, false};
    publish(handle, nullptr);
    released_.push_back(gone_[place_of(handle)] = handle);
    return {std::exchange(found->second.owned, nullptr), true};
  }

  template <class Visit> void for_each(Visit visit) const {
    for (const auto &[handle, entry] : entries_)
      if (const auto object = entry.seen.lock())
        visit(object);
  }

private:
  struct Entry {
    std::shared_ptr<Object> owned;
    std::weak_ptr<Object> seen;
    std::uint32_t references = 0;
  };

  struct Shortcut {
    std::atomic<const void *> handle{nullptr};
    Object *object = nullptr;
  };

  static constexpr unsigned place_bits = 10;
  static constexpr std::size_t probes = 4;

  static std::size_t place_of(const void *handle) {
    return reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15U >> (64 - place_bits);
  }

  /// No shortcut is ever evicted, so one that a thread has found cannot change under it.
  void publish(const void *handle, Object *object) {
    const auto nearby = std::span(shortcuts_).subspan(place_of(handle), probes);
    for (Shortcut &each : nearby)
      if (each.handle.load(std::memory_order_relaxed) == handle)
        each.handle.store(nullptr, std::memory_order_relaxed);
    const auto free =
        std::ranges::find(nearby, nullptr, [](auto &each) { return each.handle.load(); });
    if (!object || free == nearby.end())
      return;
    free->object = object;
    free->handle.store(handle, std::memory_order_release);
  }

  std::array<Shortcut, (1U << place_bits) + probes> shortcuts_;
  std::unordered_map<const void *, Entry> entries_;
  /// Since the last addition, and the latest for each place.
  std::vector<const void *> released_;
  std::array<const void *, 1U << place_bits> gone_{};
  std::size_t sweep_at_ = 1024;
};

} // namespace kweld::layer
