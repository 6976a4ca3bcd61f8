#include "test/support/valkey.h"

#include <csignal>
#include <stdexcept>
#include <sys/wait.h>

namespace kweld::test {

ValkeyServer::ValkeyServer(std::vector<std::string> options, const std::string &tls)
    : options_(std::move(options)), tls_(!tls.empty()) {
  if (tls_) {
    const std::string key = dir_ / "key.pem";
    const Finished made =
        run({"openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=test",
             "-addext", "subjectAltName=" + tls, "-keyout", key, "-out", certificate()});
    if (made.status != 0)
      throw std::runtime_error("cannot make a certificate: " + made.err);
    options_.insert(options_.end(),
                    {"--port", "0", "--tls-port", server_.port(), "--tls-auth-clients", "no",
                     "--tls-cert-file", certificate(), "--tls-key-file", key});
  }
  start();
}

std::string ValkeyServer::url(const std::string &credentials) const {
  return (tls_ ? "rediss://" : "redis://") + credentials + "127.0.0.1:" + server_.port();
}

void ValkeyServer::start() {
  if (const Result<> started = server_.start(options_); !started)
    throw std::runtime_error(started.error().message);
}

void ValkeyServer::freeze() const {
  if (server_.process() == 0)
    throw std::logic_error("the server is not running");
  kill(server_.process(), SIGSTOP);
  waitpid(server_.process(), nullptr, WUNTRACED);
}

} // namespace kweld::test
