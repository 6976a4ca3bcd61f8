#pragma once

#include "support/result.h"

#include <string>
#include <sys/types.h>
#include <vector>

namespace kweld::bench {

/// The valkey-server on PATH, on a free loopback port. It dies with this process.
class LocalServer {
public:
  /// `folder` receives its log.
  explicit LocalServer(std::string folder);
  ~LocalServer() { stop(); }
  LocalServer(const LocalServer &) = delete;
  LocalServer &operator=(const LocalServer &) = delete;

  /// Returns once it accepts connections. It starts empty, on the same port each time.
  Result<> start(const std::vector<std::string> &options = {});
  void stop();

  const std::string &port() const { return port_; }
  /// Zero while it is stopped.
  pid_t process() const { return process_; }

private:
  std::string folder_;
  std::string port_;
  pid_t process_ = 0;
};

} // namespace kweld::bench
