#include "cache/valkey/stream.h"

#include <cerrno>
#include <future>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <vector>

namespace kweld::cache {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo *)>;

tl::unexpected<Error> too_slow() { return fail(ErrorKind::io, "it did not answer in time"); }

int milliseconds_until(Deadline deadline) {
  const auto left = deadline - std::chrono::steady_clock::now();
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

class Socket final : public Stream {
public:
  explicit Socket(const addrinfo &address)
      : descriptor_(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {}
  Socket(const Socket &) = delete;
  ~Socket() override {
    if (descriptor_ >= 0)
      close(descriptor_);
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// These two give an errno, or 0.
  int start_connecting(const addrinfo &address) const {
    const int on = 1;
    const bool started =
        descriptor_ >= 0 &&
        setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        (connect(descriptor_, address.ai_addr, address.ai_addrlen) == 0 || errno == EINPROGRESS);
    return started ? 0 : errno;
  }
  [[nodiscard]] int outcome_of_connecting() const {
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
  }

  Result<> send(std::string_view bytes, Deadline deadline) override {
    while (!bytes.empty()) {
      KWELD_ASSIGN(const std::size_t count, when_ready(POLLOUT, deadline, [&] {
                     return ::send(descriptor_, bytes.data(), bytes.size(),
                                   MSG_NOSIGNAL | MSG_DONTWAIT);
                   }));
      bytes.remove_prefix(count);
    }
    return {};
  }

  Result<std::string> receive(Deadline deadline) override {
    std::string bytes(std::size_t{64} << 10, '\0');
    KWELD_ASSIGN(const std::size_t count, when_ready(POLLIN, deadline, [&] {
                   return recv(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT);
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
      pollfd watched{.fd = descriptor_, .events = event};
      poll(&watched, 1, left);
      if (const ssize_t count = transfer(); count >= 0)
        return count;
      if (errno != EAGAIN && errno != EINTR)
        return fail(ErrorKind::io, std::generic_category().message(errno));
    }
    return too_slow();
  }

  int descriptor_;
};

Result<Addresses> resolve(const ServerAddress &address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo *found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found))
    return fail(ErrorKind::io, gai_strerror(error));
  return Addresses(found, freeaddrinfo);
}

/// Looking up a name has no timeout, so a thread does it that can be left behind.
Result<Addresses> resolve_in_time(const ServerAddress &address, Deadline deadline) {
  std::packaged_task<Result<Addresses>()> task([address] { return resolve(address); });
  auto resolved = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error &error) {
    return fail(ErrorKind::io, error.what());
  }
  if (resolved.wait_until(deadline) != std::future_status::ready)
    return too_slow();
  return resolved.get();
}

/// Each address gets a head start on the next, and the first to answer wins.
Result<std::unique_ptr<Stream>> connect_to_any(const addrinfo *next, Deadline deadline) {
  constexpr int head_start_milliseconds = 50;
  std::vector<std::unique_ptr<Socket>> attempts;
  std::vector<pollfd> watched;
  int error = 0;
  while (next != nullptr || !attempts.empty()) {
    const int left = milliseconds_until(deadline);
    if (left <= 0)
      return too_slow();
    if (next != nullptr) {
      auto attempt = std::make_unique<Socket>(*next);
      error = attempt->start_connecting(*std::exchange(next, next->ai_next));
      if (error != 0)
        continue;
      watched.push_back({.fd = attempt->descriptor(), .events = POLLOUT});
      attempts.push_back(std::move(attempt));
    }
    poll(watched.data(), watched.size(), next ? std::min(left, head_start_milliseconds) : left);
    for (std::size_t i = attempts.size(); i-- > 0;) {
      if (watched[i].revents == 0)
        continue;
      error = attempts[i]->outcome_of_connecting();
      if (error == 0)
        return std::move(attempts[i]);
      attempts.erase(attempts.begin() + i);
      watched.erase(watched.begin() + i);
    }
  }
  return fail(ErrorKind::io, std::generic_category().message(error));
}

} // namespace

Result<std::unique_ptr<Stream>> open_socket(const ServerAddress &address, Deadline deadline) {
  KWELD_ASSIGN(const Addresses addresses, resolve_in_time(address, deadline));
  return connect_to_any(addresses.get(), deadline);
}

} // namespace kweld::cache
