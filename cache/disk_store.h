#pragma once

#include "cache/entry.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <vector>

namespace kweld::cache {

/// One file for each entry, under a folder that is private to its user. Readers take no lock.
/// Writers take turns, and evict the least recently used entries to stay within the bound.
class DiskStore {
public:
  struct Item {
    Digest key;
    /// What counts against the bound: the file's size in whole blocks.
    std::uint64_t bytes = 0;
    std::chrono::system_clock::time_point last_used;
  };

  DiskStore(const std::string &directory, std::uint64_t max_bytes);

  /// A whole, checked entry, or none. One that fails its checks is an error.
  Result<std::optional<Entry>> get(const Digest &key);
  /// Replaces whatever the entry's key held.
  Result<> put(const Entry &entry);

  /// Like `get`, but does not count as a use.
  Result<std::optional<Entry>> peek(const Digest &key) const;

  /// Every file that is named like an entry, the least recently used first.
  Result<std::vector<Item>> list() const;

  Result<> remove(const std::vector<Item> &items);

  std::string path_of(const Digest &key) const;

  /// A moment from now, writes fail unless it is their turn. For a program that is ending.
  void stop_waiting();

private:
  Result<std::uint64_t> evict_down_to(std::uint64_t bytes);
  Result<> delete_file(const Digest &key);

  std::string root_;
  std::uint64_t max_bytes_;
  std::atomic<std::chrono::steady_clock::time_point> stop_waiting_at_{
      std::chrono::steady_clock::time_point::max()};
};

} // namespace kweld::cache
