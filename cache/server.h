#pragma once

#include "cache/connection.h"
#include "cache/options.h"

#include <mutex>
#include <sys/types.h>

namespace kweld::cache {

/// A Valkey or Redis server, for many threads. It connects when first used. After a failure,
/// calls fail at once until it is time to try again, so a dead server costs one timeout.
class Server {
public:
  Server(ServerAddress address, const SharedOptions &options);

  Result<Reply> call(Words command);

  const ServerAddress &address() const { return address_; }

private:
  Result<Reply> exchange(Words command);

  const ServerAddress address_;
  const std::string ca_file_;
  const std::chrono::milliseconds timeout_;
  const std::chrono::milliseconds first_pause_;

  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  pid_t connected_process_ = 0;
  Error last_failure_{ErrorKind::io, {}};
  std::chrono::milliseconds pause_;
  Deadline paused_until_;
};

} // namespace kweld::cache
