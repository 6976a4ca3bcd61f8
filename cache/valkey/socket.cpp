#include "cache/valkey/stream.h"

#include <hiredis/hiredis.h>

#include <cerrno>
#include <fcntl.h>
#include <future>
#include <poll.h>
#include <sys/socket.h>
#include <system_error>
#include <thread>

namespace kweld::cache {
namespace {

using Context = std::unique_ptr<redisContext, void (*)(redisContext *)>;

tl::unexpected<Error> too_slow() { return fail(ErrorKind::io, "it did not answer in time"); }

int milliseconds_until(Deadline deadline) {
  const auto left = deadline - std::chrono::steady_clock::now();
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

class Socket final : public Stream {
public:
  explicit Socket(Context context) : context_(std::move(context)) {}

  Result<> send(std::string_view bytes, Deadline deadline) override {
    while (!bytes.empty()) {
      KWELD_ASSIGN(const std::size_t count, when_ready(POLLOUT, deadline, [&] {
                     return ::send(context_->fd, bytes.data(), bytes.size(),
                                   MSG_NOSIGNAL | MSG_DONTWAIT);
                   }));
      bytes.remove_prefix(count);
    }
    return {};
  }

  Result<std::string> receive(Deadline deadline) override {
    std::string bytes(std::size_t{64} << 10, '\0');
    KWELD_ASSIGN(const std::size_t count, when_ready(POLLIN, deadline, [&] {
                   return recv(context_->fd, bytes.data(), bytes.size(), MSG_DONTWAIT);
                 }));
    if (count == 0)
      return fail(ErrorKind::io, "it closed the connection");
    bytes.resize(count);
    return bytes;
  }

private:
  template <class Transfer>
  Result<std::size_t> when_ready(short event, Deadline deadline, const Transfer &transfer) {
    for (int left = 0; (left = milliseconds_until(deadline)) > 0;) {
      pollfd watched{.fd = context_->fd, .events = event};
      poll(&watched, 1, left);
      if (const ssize_t count = transfer(); count >= 0)
        return count;
      if (errno != EAGAIN && errno != EINTR)
        return fail(ErrorKind::io, std::generic_category().message(errno));
    }
    return too_slow();
  }

  Context context_;
};

Context connect_to(const ServerAddress &address, Deadline deadline) {
  const int left = std::max(milliseconds_until(deadline), 1);
  const timeval timeout{left / 1000, left % 1000 * 1000};
  redisOptions options{};
  REDIS_OPTIONS_SET_TCP(&options, address.host.c_str(), address.port);
  options.options = REDIS_OPT_PREFER_IP_UNSPEC;
  options.connect_timeout = &timeout;
  Context context(redisConnectWithOptions(&options), redisFree);
  if (context && context->err == 0)
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
  return context;
}

} // namespace

Result<std::unique_ptr<Stream>> open_socket(const ServerAddress &address, Deadline deadline) {
  // Looking up a name has no timeout, so a thread does it that can be left behind.
  std::packaged_task<Context()> task([address, deadline] { return connect_to(address, deadline); });
  std::future<Context> connected = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error &error) {
    return fail(ErrorKind::io, error.what());
  }
  if (connected.wait_until(deadline) != std::future_status::ready)
    return too_slow();

  Context context = connected.get();
  if (!context || context->err != 0)
    return fail(ErrorKind::io, context ? context->errstr : "out of memory");
  return std::make_unique<Socket>(std::move(context));
}

} // namespace kweld::cache
