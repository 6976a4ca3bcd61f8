#include "jit/server.h"

#include "jit/emit/translate.h"
#include "jit/input/frontend.h"
#include "jit/planner.h"
#include "jit/targets/target.h"
#include "runtime/model/encoding.h"

#include <llvm/ADT/ScopeExit.h>

#include <filesystem>

#include <poll.h>

namespace kweld::jit {
namespace {

using protocol::Message;
using protocol::MessageKind;

template <class T> Result<std::string> encoded(const Result<T> &result) {
  return result.map(encode<T>);
}

Result<std::string> answer_to(const Message &request) {
  if (request.kind == MessageKind::fuse) {
    KWELD_ASSIGN(const FusionJob job, decode<FusionJob>(request.payload));
    return encoded(make_plan(job));
  }
  if (request.kind != MessageKind::inspect && request.kind != MessageKind::translate)
    return fail(ErrorKind::damaged, "the message is not a request");
  KWELD_ASSIGN(const auto job, decode<protocol::ProgramJob>(request.payload));
  const auto target = target_for(job.device);
  if (request.kind == MessageKind::translate)
    return encoded(translate(job.program, *target));
  // If the folder is gone, so are the files in it. An idle compiler keeps none in use.
  std::error_code gone;
  std::filesystem::current_path(job.directory, gone);
  const auto leave = llvm::make_scope_exit([&gone] { std::filesystem::current_path("/", gone); });
  return encoded(inspect(job.program, *target));
}

bool request_comes(int socket, std::chrono::milliseconds patience) {
  pollfd watched{socket, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

} // namespace

Message respond_to(const Message &request) {
  Result<std::string> answer = answer_to(request);
  if (answer && answer->size() > protocol::max_payload_bytes)
    answer = fail(ErrorKind::unsupported, "the compiler's answer is too large");
  if (!answer)
    return {MessageKind::failure, encode(answer.error())};
  return {MessageKind::answer, *std::move(answer)};
}

void serve(int socket, std::chrono::seconds patience) {
  constexpr auto never = protocol::Deadline::max();
  Message reply{MessageKind::greeting, encode(protocol::compiler_build_id())};
  while (send_message(socket, reply, never) && request_comes(socket, patience)) {
    const Result<Message> request = protocol::receive_message(socket, never);
    if (!request || !send_message(socket, Message{MessageKind::accepted, ""}, never))
      return;
    reply = respond_to(*request);
  }
}

} // namespace kweld::jit
