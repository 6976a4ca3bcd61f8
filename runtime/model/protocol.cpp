#include "runtime/model/protocol.h"

#include "runtime/model/encoding.h"

#include <cerrno>
#include <poll.h>
#include <sys/socket.h>

namespace kweld {
extern const char *const compiler_build_hex;
}

namespace kweld::protocol {
namespace {

struct Header {
  std::uint32_t size = 0;
  MessageKind kind = MessageKind::greeting;
};
constexpr std::size_t header_bytes = 5;

Result<> await(int socket, short event, Deadline deadline) {
  using std::chrono::milliseconds;
  constexpr milliseconds longest_poll(60'000);
  for (pollfd watched{socket, event, 0};;) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
    if (poll(&watched, 1, std::clamp(left, milliseconds(0), longest_poll).count()) > 0)
      return {};
    if (left.count() <= 0)
      return fail(ErrorKind::io, "the deadline passed");
  }
}

/// Calls `move_some(done)` until it has moved `size` bytes.
template <class Move>
Result<> transfer(int socket, short event, std::size_t size, Deadline deadline, Move move_some) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = move_some(done);
    if (moved > 0)
      done += moved;
    else if (moved == 0 || (errno != EAGAIN && errno != EINTR))
      return fail(ErrorKind::io, "the connection was closed");
    else
      KWELD_TRY(await(socket, event, deadline));
  }
  return {};
}

Result<> send_bytes(int socket, std::string_view bytes, Deadline deadline) {
  return transfer(socket, POLLOUT, bytes.size(), deadline, [&](std::size_t done) {
    return send(socket, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
  });
}

/// Memory grows with what arrives, not with what a header claims.
Result<std::string> receive_bytes(int socket, std::size_t size, Deadline deadline) {
  constexpr std::size_t first_piece = 1 << 16;
  std::string bytes;
  KWELD_TRY(transfer(socket, POLLIN, size, deadline, [&](std::size_t done) {
    if (done == bytes.size())
      bytes.resize(std::min(size, 2 * done + first_piece));
    return recv(socket, bytes.data() + done, bytes.size() - done, MSG_DONTWAIT);
  }));
  return bytes;
}

} // namespace

Digest compiler_build_id() {
  static const Digest id = *Digest::from_hex(compiler_build_hex);
  return id;
}

Result<> send_message(int socket, const Message &message, Deadline deadline) {
  const Header header{static_cast<std::uint32_t>(message.payload.size()), message.kind};
  KWELD_TRY(send_bytes(socket, encode(header), deadline));
  return send_bytes(socket, message.payload, deadline);
}

Result<Message> receive_message(int socket, Deadline deadline) {
  KWELD_ASSIGN(const std::string start, receive_bytes(socket, header_bytes, deadline));
  KWELD_ASSIGN(const Header header, decode<Header>(start));
  if (header.size > max_payload_bytes || header.kind > MessageKind::failure)
    return fail(ErrorKind::damaged, "a message is damaged");
  KWELD_ASSIGN(std::string payload, receive_bytes(socket, header.size, deadline));
  return Message{header.kind, std::move(payload)};
}

Result<std::string> outcome_of(Message reply) {
  if (reply.kind == MessageKind::answer)
    return std::move(reply.payload);
  const Result<Error> error = decode<Error>(reply.payload);
  if (reply.kind != MessageKind::failure || !error || error->kind < ErrorKind::invalid_argument ||
      error->kind > ErrorKind::io)
    return fail(ErrorKind::compiler_unavailable, "kweld-jit sent a damaged reply");
  return tl::unexpected(*error);
}

} // namespace kweld::protocol
