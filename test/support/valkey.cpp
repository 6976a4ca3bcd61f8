#include "test/support/valkey.h"

#include <chrono>
#include <csignal>
#include <netinet/in.h>
#include <stdexcept>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kweld::test {
namespace {

std::string free_loopback_port() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto *generic = reinterpret_cast<sockaddr *>(&address);
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound)
    throw std::runtime_error("no loopback port is free");
  return std::to_string(ntohs(address.sin_port));
}

} // namespace

ValkeyServer::ValkeyServer(std::vector<std::string> options, const std::string &tls)
    : port_(free_loopback_port()), tls_(!tls.empty()) {
  command_ = {"valkey-server",    "--bind",    "127.0.0.1", "--port",
              tls_ ? "0" : port_, "--save",    "",          "--dir",
              dir_.path(),        "--logfile", dir_ / "log"};
  if (tls_) {
    const Finished made = run({"openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj",
                               "/CN=test", "-addext", "subjectAltName=" + tls, "-keyout",
                               dir_ / "key.pem", "-out", certificate()});
    if (made.status != 0)
      throw std::runtime_error("cannot make a certificate: " + made.err);
    options.insert(options.end(),
                   {"--tls-port", port_, "--tls-auth-clients", "no", "--tls-cert-file",
                    certificate(), "--tls-key-file", dir_ / "key.pem"});
  }
  command_.insert(command_.end(), options.begin(), options.end());
  start();
}

std::string ValkeyServer::url(const std::string &credentials) const {
  return (tls_ ? "rediss://" : "redis://") + credentials + "127.0.0.1:" + port_;
}

void ValkeyServer::start() {
  write_text(dir_ / "log", "");
  const std::vector<char *> argv = as_argv(command_);
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  while (read_text(dir_ / "log").find("Ready to accept connections") == std::string::npos) {
    if (waitpid(process_, nullptr, WNOHANG) != 0) {
      process_ = 0;
      throw std::runtime_error("valkey-server did not start: " + read_text(dir_ / "log"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void ValkeyServer::stop() {
  if (process_ <= 0)
    return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void ValkeyServer::freeze() const {
  if (process_ <= 0)
    throw std::logic_error("the server is not running");
  kill(process_, SIGSTOP);
  waitpid(process_, nullptr, WUNTRACED);
}

} // namespace kweld::test
