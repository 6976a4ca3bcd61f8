#include "cache/tiered_store.h"

#include "cache/disk_store.h"
#include "cache/shared_store.h"

#include <thread>

namespace kweld::cache {
namespace {

constexpr std::chrono::milliseconds lease_poll_interval{25};

} // namespace

TieredStore::TieredStore(const Options &options, Warn warn)
    : max_lease_wait_(options.shared.max_lease_wait), warn_(std::move(warn)) {
  if (!options.directory.empty() && options.max_bytes > 0)
    disk_ = std::make_unique<DiskStore>(options.directory, options.max_bytes);
  if (!options.shared.url.empty())
    if (auto address = parse_server_address(options.shared.url); succeeded(address, Origin::shared))
      shared_ = std::make_unique<SharedStore>(*std::move(address), options.shared);
}

TieredStore::~TieredStore() = default;

Result<Origin> TieredStore::obtain(const Digest &key, const Accept &accept, const Make &make) {
  if (const std::optional<std::string> payload = load(key); payload && accept(*payload))
    return Origin::disk;
  if (!shared_)
    return make_and_store(make);

  const auto deadline = std::chrono::steady_clock::now() + max_lease_wait_;
  while (!fetch_shared(key, accept)) {
    if (shared_->read_only() || std::chrono::steady_clock::now() > deadline)
      return make_and_store(make);
    const Result<std::unique_ptr<Lease>> lease = shared_->try_lease(key);
    if (!succeeded(lease, Origin::shared))
      return make_and_store(make);
    // The last holder may have finished between the miss and the lease.
    if (*lease)
      return fetch_shared(key, accept) ? Origin::shared : make_and_store(make);
    if (stopping_)
      return fail(ErrorKind::compiler_unavailable, "the program is ending");
    std::this_thread::sleep_for(lease_poll_interval);
  }
  return Origin::shared;
}

std::optional<std::string> TieredStore::load(const Digest &key) {
  if (disk_)
    if (auto found = disk_->get(key); succeeded(found, Origin::disk) && *found)
      return std::move((*found)->payload);
  return std::nullopt;
}

void TieredStore::save(const Entry &entry) {
  if (disk_)
    succeeded(disk_->put(entry), Origin::disk);
}

void TieredStore::stop_waiting() {
  if (!stopping_.exchange(true) && disk_)
    disk_->stop_waiting();
}

bool TieredStore::fetch_shared(const Digest &key, const Accept &accept) {
  const Result<std::optional<Entry>> found = shared_->get(key);
  if (!succeeded(found, Origin::shared) || !*found || !accept((*found)->payload))
    return false;
  save(**found);
  return true;
}

Result<Origin> TieredStore::make_and_store(const Make &make) {
  KWELD_ASSIGN(const Entry entry, make());
  save(entry);
  if (shared_)
    succeeded(shared_->put(entry), Origin::shared);
  return Origin::made;
}

template <class T> bool TieredStore::succeeded(const Result<T> &result, Origin store) {
  if (result)
    return true;
  std::unique_lock lock(warned_mutex_);
  const bool is_new = warned_.emplace(store, result.error().kind).second;
  lock.unlock();
  if (is_new)
    warn_((store == Origin::disk ? "disk cache: " : "shared cache: ") + result.error().message);
  return false;
}

} // namespace kweld::cache
