#pragma once

#include "test/support/support.h"
#include "tools/kweld/bench/local_server.h"

namespace kweld::test {

/// A real valkey-server of the test's own, already started.
class ValkeyServer {
public:
  /// With `tls`, the server shows a new self-signed certificate made out to `tls`, such as
  /// "IP:127.0.0.1".
  explicit ValkeyServer(std::vector<std::string> options = {}, const std::string &tls = {});

  /// `credentials` ends with '@'.
  std::string url(const std::string &credentials = {}) const;
  std::string certificate() const { return dir_ / "certificate.pem"; }

  /// Starts it again, empty, on the same port.
  void start();
  void stop() { server_.stop(); }
  /// Makes it accept connections but answer nothing.
  void freeze() const;

private:
  TempDir dir_;
  bench::LocalServer server_{dir_.path()};
  std::vector<std::string> options_;
  bool tls_;
};

} // namespace kweld::test
