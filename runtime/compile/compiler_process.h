#pragma once

#include "runtime/model/protocol.h"
#include "support/files.h"

#include <memory>

namespace kweld {

/// How a compiler came to give no reply.
enum class FailureCause : std::uint8_t {
  /// It ended before it took the request, as an idle one does.
  before_request,
  /// Something else ended it.
  killed,
  /// The request crashed it, or took too long.
  by_request,
};

struct CompilerFailure {
  FailureCause cause = FailureCause::killed;
  std::string why;
};

/// One running kweld-jit or kweld-prepare, which ends with this object. A forked child has no part
/// in it.
class CompilerProcess {
public:
  /// `memory_limit` is in bytes, and 0 is none.
  static Result<std::unique_ptr<CompilerProcess>> start(const std::string &executable,
                                                        std::uint64_t memory_limit);
  CompilerProcess(const CompilerProcess &) = delete;
  CompilerProcess &operator=(const CompilerProcess &) = delete;
  ~CompilerProcess();

  /// After a failure, the process is of no more use.
  tl::expected<protocol::Message, CompilerFailure> ask(const protocol::Message &request,
                                                       std::chrono::milliseconds time_limit);

  /// Ends the process. Another thread may be in `ask`.
  void interrupt() const;

  /// The steps of an exchange, for a caller that has more to do while it waits.
  Result<> send(const protocol::Message &request, protocol::Deadline deadline);
  void send_order(char order) const;
  [[nodiscard]] bool has_reply(std::chrono::milliseconds timeout) const;
  Result<protocol::Message> receive(protocol::Deadline deadline) const;
  /// Makes `has_reply` return, on whichever thread.
  void cancel_wait() const;
  /// From now on it is not killed: it only finds its socket closed.
  void detach() { process_ = 0; }

private:
  CompilerProcess() = default;

  static void close_all_in_child();
  Result<> check_greeting(protocol::Deadline deadline);
  [[nodiscard]] std::string first_log_line() const;

  FileDescriptor socket_;
  FileDescriptor log_;
  std::string executable_;
  int process_ = 0;
  bool greeted_ = false;
};

/// The one beside this library or executable, or in ../bin or ../libexec, or else on PATH.
std::string find_own_executable(const std::string &name);
inline std::string find_compiler_executable() { return find_own_executable("kweld-jit"); }

} // namespace kweld
