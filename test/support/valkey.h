#pragma once

#include "test/support/support.h"

#include <sys/types.h>

namespace kweld::test {

/// A real valkey-server on a free loopback port. It dies with the test program.
class ValkeyServer {
public:
  /// With `tls`, the server shows a new self-signed certificate made out to `tls`, such as
  /// "IP:127.0.0.1".
  explicit ValkeyServer(std::vector<std::string> options = {}, const std::string &tls = {});
  ~ValkeyServer() { stop(); }
  ValkeyServer(const ValkeyServer &) = delete;
  ValkeyServer &operator=(const ValkeyServer &) = delete;

  /// `credentials` ends with '@'.
  std::string url(const std::string &credentials = {}) const;
  std::string certificate() const { return dir_ / "certificate.pem"; }

  /// Starts it again, empty, on the same port.
  void start();
  void stop();
  /// Makes it accept connections but answer nothing.
  void freeze() const;

private:
  TempDir dir_;
  std::vector<std::string> command_;
  std::string port_;
  bool tls_;
  pid_t process_ = 0;
};

} // namespace kweld::test
