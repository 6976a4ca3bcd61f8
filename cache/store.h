#pragma once

#include "cache/entry.h"

#include <optional>

namespace kweld::cache {

/// Keeps entries by key, for any number of threads and processes.
class Store {
public:
  Store() = default;
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;
  virtual ~Store() = default;

  /// A whole, checked entry, or none. One that fails its checks is an error.
  virtual Result<std::optional<Entry>> get(const Digest &key) = 0;

  /// Replaces whatever the entry's key held.
  virtual Result<> put(const Entry &entry) = 0;
};

} // namespace kweld::cache
