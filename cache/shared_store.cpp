#include "cache/shared_store.h"

#include "support/bytes.h"

#include <condition_variable>

namespace kweld::cache {
namespace {

/// Thirty days, so that entries of compilers no longer in use leave a server that never evicts.
constexpr std::string_view seconds_to_live = "2592000";

} // namespace

Lease::Lease(Server &server, std::string name, std::chrono::milliseconds length)
    : server_(server), name_(std::move(name)),
      renewer_([this, length](const std::stop_token &stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any wake;
        while (!wake.wait_for(lock, stop, length / 4, [&] { return stop.stop_requested(); }))
          (void)server_.call({"PEXPIRE", name_, std::to_string(length.count())});
      }) {}

// A holder that was paused past its lease may end its successor's. That costs one compilation
// more, and spares the server's users the right to run scripts.
Lease::~Lease() { (void)server_.call({"DEL", name_}); }

SharedStore::SharedStore(ServerAddress address, const SharedOptions &options)
    : server_(std::move(address), options), read_only_(options.read_only),
      lease_length_(options.lease) {
  if (!options.secret.empty())
    secret_ = digest_of(options.secret);
}

// Names depend on the secret, so that fleets with different ones can share a server.
std::string SharedStore::name_of(const Digest &key) const {
  return "kweld:1:" + (secret_ ? keyed_digest_of(key.view(), *secret_) : key).hex();
}

Result<std::optional<Entry>> SharedStore::get(const Digest &key) {
  const std::string name = name_of(key);
  KWELD_ASSIGN(const Reply value, server_.call({"GET", name}));
  if (!value)
    return std::nullopt;
  Result<Entry> entry = open_value(*value, key);
  if (!entry)
    return fail(ErrorKind::damaged, "cannot use " + name + " on " + server_.address().printable() +
                                        ": " + entry.error().message);
  return *std::move(entry);
}

Result<Entry> SharedStore::open_value(std::string_view value, const Digest &key) const {
  if (secret_) {
    const Digest claimed = take_digest(value);
    if (!securely_equal(claimed, keyed_digest_of(value, *secret_)))
      return fail(ErrorKind::damaged, "it was not written with the configured secret");
  }
  return unseal(value, key);
}

Result<> SharedStore::put(const Entry &entry) {
  if (read_only_)
    return {};
  std::string value = seal(entry);
  if (value.size() > max_entry_bytes)
    return fail(ErrorKind::out_of_memory, "an entry is too large to share");
  if (secret_)
    value.insert(0, keyed_digest_of(value, *secret_).view());
  KWELD_TRY(server_.call({"SET", name_of(entry.key), value, "EX", seconds_to_live}));
  return {};
}

Result<std::unique_ptr<Lease>> SharedStore::try_lease(const Digest &key) {
  std::string name = name_of(key) + ":lease";
  KWELD_ASSIGN(const Reply granted,
               server_.call({"SET", name, "1", "NX", "PX", std::to_string(lease_length_.count())}));
  if (!granted)
    return nullptr;
  return std::make_unique<Lease>(server_, std::move(name), lease_length_);
}

} // namespace kweld::cache
