#pragma once

#include "cache/entry.h"
#include "cache/server.h"

#include <thread>

namespace kweld::cache {

/// Tells other workers that this one is making an entry. It is renewed for as long as it lives,
/// and expires if its process dies.
class Lease {
public:
  Lease(Server &server, std::string name, std::chrono::milliseconds length);
  ~Lease();

private:
  Server &server_;
  std::string name_;
  std::jthread renewer_;
};

/// Entries on a Valkey or Redis server, for any number of threads and processes.
class SharedStore {
public:
  SharedStore(ServerAddress address, const SharedOptions &options);

  /// An entry that fails its checks is an error.
  Result<std::optional<Entry>> get(const Digest &key);
  /// Does nothing when the store is read-only.
  Result<> put(const Entry &entry);

  /// Null while another worker holds it.
  Result<std::unique_ptr<Lease>> try_lease(const Digest &key);

  bool read_only() const { return read_only_; }

  /// The entry's name on the server.
  std::string name_of(const Digest &key) const;

private:
  Result<Entry> open_value(std::string_view value, const Digest &key) const;

  Server server_;
  std::optional<Digest> secret_;
  bool read_only_;
  std::chrono::milliseconds lease_length_;
};

} // namespace kweld::cache
