#pragma once

#include "runtime/model/device.h"
#include "runtime/model/program.h"
#include "support/digest.h"
#include "support/result.h"

#include <chrono>
#include <cstdint>
#include <string>

/// What the runtime and kweld-jit say to each other, over a stream socket. Both come from one
/// build, which the greeting proves, so the protocol has no versions.
namespace kweld::protocol {

/// The numbers of the three requests are stored in captures.
enum class MessageKind : std::uint8_t {
  greeting = 0,  ///< The compiler's first message: the bytes of its build id.
  inspect = 1,   ///< A `ProgramJob`, answered by an `Inspection`.
  translate = 2, ///< A `ProgramJob`, answered by a `DeviceCode`.
  fuse = 3,      ///< A `FusionJob`, answered by a `Plan`.
  accepted = 4,  ///< The request has been read. If the compiler ends earlier, it is not to blame.
  answer = 5,
  failure = 6, ///< An `Error`, in place of an answer.
};

struct Message {
  MessageKind kind = MessageKind::greeting;
  std::string payload;
};

struct ProgramJob {
  Program program;
  Device device;
  /// Where relative paths start.
  std::string directory;
};

inline constexpr std::uint32_t max_payload_bytes = 256U << 20;

using Deadline = std::chrono::steady_clock::time_point;

/// A hash of the compiler's sources and of the libraries that it was built with.
Digest compiler_build_id();

/// A closed socket or a missed deadline is `io`. Neither raises a signal.
Result<> send_message(int socket, const Message &message, Deadline deadline);
Result<Message> receive_message(int socket, Deadline deadline);

/// The payload of an answer, or the error in a failure.
Result<std::string> outcome_of(Message reply);

} // namespace kweld::protocol
