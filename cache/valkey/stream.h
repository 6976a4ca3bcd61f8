#pragma once

#include "cache/connection.h"

namespace kweld::cache {

/// Bytes to and from a server. hiredis's own would give up at a name's first address, raise SIGPIPE
/// in the user's program, and time each read anew, so that a trickling server could hold it for
/// ever.
class Stream {
public:
  virtual ~Stream() = default;

  virtual Result<> send(std::string_view bytes, Deadline deadline) = 0;
  /// At least one byte.
  virtual Result<std::string> receive(Deadline deadline) = 0;
};

Result<std::unique_ptr<Stream>> open_socket(const ServerAddress &address, Deadline deadline);

/// Checks the server's certificate, and that it is for `host`.
Result<std::unique_ptr<Stream>> start_tls(std::unique_ptr<Stream> socket, const std::string &host,
                                          const std::string &ca_file, Deadline deadline);

} // namespace kweld::cache
