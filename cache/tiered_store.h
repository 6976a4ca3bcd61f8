#pragma once

#include "cache/entry.h"
#include "cache/options.h"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

namespace kweld::cache {

class DiskStore;
class SharedStore;

enum class Origin : std::uint8_t { disk, shared, made };

/// The disk, and behind it the shared store. It is safe for many threads. A store that fails
/// counts as a miss, and each kind of failure is warned of once.
class TieredStore {
public:
  using Warn = std::function<void(const std::string &)>;
  /// Takes a stored payload into use, or declines it as stale.
  using Accept = std::function<bool(const std::string &payload)>;
  using Make = std::function<Result<Entry>()>;

  /// Touches neither the disk nor the network.
  TieredStore(const Options &options, Warn warn);
  ~TieredStore();

  /// Offers `accept` what each store has under `key`. If nothing suits, calls `make` and stores
  /// its entry. Of all the workers that share a server and miss together, one calls `make`.
  Result<Origin> obtain(const Digest &key, const Accept &accept, const Make &make);

  /// These use the disk alone.
  std::optional<std::string> load(const Digest &key);
  void save(const Entry &entry);

  /// Makes every present and later wait for another worker fail, as the program is ending.
  void stop_waiting();

private:
  bool fetch_shared(const Digest &key, const Accept &accept);
  Result<Origin> make_and_store(const Make &make);
  template <class T> bool succeeded(const Result<T> &result, Origin store);

  std::unique_ptr<DiskStore> disk_;
  std::unique_ptr<SharedStore> shared_;
  std::chrono::milliseconds max_lease_wait_;
  std::atomic<bool> stopping_ = false;

  Warn warn_;
  std::mutex warned_mutex_;
  std::set<std::pair<Origin, ErrorKind>> warned_;
};

} // namespace kweld::cache
