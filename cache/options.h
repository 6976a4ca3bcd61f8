#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace kweld::cache {

struct SharedOptions {
  /// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS. Empty for none.
  std::string url;
  /// When set, entries are authenticated with it, and all others are ignored.
  std::string secret;
  /// The certificates to trust. Empty for the system's.
  std::string ca_file;
  bool read_only = false;
  /// For one exchange, connecting included.
  std::chrono::milliseconds timeout{500};
  /// How long a failed server is left alone. It doubles while the failures go on.
  std::chrono::milliseconds retry_after{5000};
  /// How long a lease outlives its holder.
  std::chrono::milliseconds lease{5000};
  /// How long to wait for a living holder before doing the work too.
  std::chrono::milliseconds max_lease_wait{60000};
};

struct Options {
  /// With no folder or no bytes, nothing is kept on disk.
  std::string directory;
  std::uint64_t max_bytes = std::uint64_t{1} << 30;
  SharedOptions shared;
};

} // namespace kweld::cache
