#include "cache/server.h"

#include <unistd.h>

namespace kweld::cache {
namespace {

constexpr std::chrono::milliseconds longest_pause = std::chrono::minutes(5);

} // namespace

Server::Server(ServerAddress address, const SharedOptions &options)
    : address_(std::move(address)), ca_file_(options.ca_file), timeout_(options.timeout),
      first_pause_(options.retry_after), pause_(options.retry_after) {}

Result<Reply> Server::call(Words command) {
  const std::lock_guard lock(mutex_);
  if (std::chrono::steady_clock::now() < paused_until_)
    return tl::unexpected(last_failure_);

  Result<Reply> reply = exchange(command);
  if (!reply)
    reply.error().message = "cannot use " + address_.printable() + ": " + reply.error().message;
  // A server that only refused a command, such as a replica asked to write, is still of use.
  if (connection_) {
    pause_ = first_pause_;
  } else {
    last_failure_ = reply.error();
    paused_until_ = std::chrono::steady_clock::now() + pause_;
    pause_ = std::min(2 * pause_, longest_pause);
  }
  return reply;
}

/// Leaves `connection_` empty if, and only if, the server is out of reach.
Result<Reply> Server::exchange(Words command) {
  static const Result<Connect *> connect = load_valkey_module();
  KWELD_TRY(connect);

  // A forked child must not read its parent's answers.
  if (connected_process_ != getpid())
    connection_.reset();

  // Servers close idle connections, so an old one that fails gets a successor.
  const Deadline deadline = std::chrono::steady_clock::now() + timeout_;
  for (bool is_new = false;;) {
    if (!connection_) {
      KWELD_ASSIGN(connection_, (*connect)(address_, ca_file_, deadline));
      connected_process_ = getpid();
      is_new = true;
    }
    Result<Reply> reply = connection_->call(command, deadline);
    if (reply || reply.error().kind == ErrorKind::unsupported)
      return reply;
    connection_.reset();
    if (is_new || std::chrono::steady_clock::now() >= deadline)
      return reply;
  }
}

} // namespace kweld::cache
