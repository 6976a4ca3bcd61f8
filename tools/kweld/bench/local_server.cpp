#include "tools/kweld/bench/local_server.h"

#include "support/files.h"
#include "tools/kweld/layered/child.h"

#include <chrono>
#include <csignal>
#include <netinet/in.h>
#include <sys/wait.h>
#include <thread>

namespace kweld::bench {
namespace {

/// Empty if there is none, which the server then refuses.
std::string free_loopback_port() {
  const FileDescriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto *generic = reinterpret_cast<sockaddr *>(&address);
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0)
    return "";
  return std::to_string(ntohs(address.sin_port));
}

} // namespace

LocalServer::LocalServer(std::string folder)
    : folder_(std::move(folder)), port_(free_loopback_port()) {}

Result<> LocalServer::start(const std::vector<std::string> &options) {
  const std::string log = folder_ + "/valkey.log";
  KWELD_TRY(write_file_atomically(log, ""));
  std::vector<std::string> command{"valkey-server", "--bind",    "127.0.0.1", "--port",
                                   port_,           "--save",    "",          "--dir",
                                   folder_,         "--logfile", log};
  command.insert(command.end(), options.begin(), options.end());
  KWELD_ASSIGN(const pid_t child, cli::start_child(command, {.err = log}));
  while (read_file(log).value_or("").find("Ready to accept connections") == std::string::npos) {
    if (waitpid(child, nullptr, WNOHANG) != 0)
      return fail(ErrorKind::io, "valkey-server did not start: " + read_file(log).value_or(""));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  process_ = child;
  return {};
}

void LocalServer::stop() {
  if (process_ == 0)
    return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

} // namespace kweld::bench
