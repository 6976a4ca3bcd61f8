#include "runtime/compile/compiler_process.h"

#include "support/detached_process.h"
#include "support/search_path.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <mutex>
#include <poll.h>
#include <pthread.h>
#include <set>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace kweld {
namespace {

/// A compiler ends when its socket closes, so a forked child must not hold that open.
std::mutex running_mutex;
std::set<CompilerProcess *> &running_compilers() {
  static auto &running = *new std::set<CompilerProcess *>;
  return running;
}

/// A program may have closed its standard streams, and would write into whatever took their place.
FileDescriptor above_standard_streams(int number) {
  const FileDescriptor original(number);
  return FileDescriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

} // namespace

void CompilerProcess::close_all_in_child() {
  for (CompilerProcess *compiler : running_compilers()) {
    compiler->socket_ = FileDescriptor();
    compiler->log_ = FileDescriptor();
  }
  running_mutex.unlock();
}

Result<std::unique_ptr<CompilerProcess>> CompilerProcess::start(const std::string &executable,
                                                                std::uint64_t memory_limit) {
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { running_mutex.lock(); }, [] { running_mutex.unlock(); }, close_all_in_child);
  std::unique_ptr<CompilerProcess> compiler(new CompilerProcess);
  compiler->executable_ = executable;

  const std::lock_guard no_forks(running_mutex);
  running_compilers().insert(compiler.get());
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return fail_with_errno("start", executable);
  compiler->socket_ = above_standard_streams(ends[0]);
  const FileDescriptor its_end = above_standard_streams(ends[1]);
  compiler->log_ = above_standard_streams(memfd_create("kweld-jit-log", MFD_CLOEXEC));
  if (!compiler->socket_ || !its_end || !compiler->log_)
    return fail(ErrorKind::io, "cannot start " + executable + ": too many open files");
  KWELD_ASSIGN(compiler->process_,
               spawn_detached({executable, "--serve", std::to_string(memory_limit)}, its_end.get(),
                              compiler->log_.get()));
  return compiler;
}

CompilerProcess::~CompilerProcess() {
  interrupt();
  const std::lock_guard no_forks(running_mutex);
  running_compilers().erase(this);
}

void CompilerProcess::interrupt() const {
  // While the other end is open, the process id cannot have passed to another.
  pollfd other_end{socket_.get(), POLLRDHUP, 0};
  if (socket_ && process_ > 0 && poll(&other_end, 1, 0) == 0)
    kill(-process_, SIGKILL);
  shutdown(socket_.get(), SHUT_RDWR);
}

std::string CompilerProcess::first_log_line() const {
  std::string text(400, '\0');
  text.resize(std::max<ssize_t>(0, pread(log_.get(), text.data(), text.size(), 0)));
  return text.substr(0, text.find('\n'));
}

Result<> CompilerProcess::check_greeting(protocol::Deadline deadline) {
  if (greeted_)
    return {};
  const auto greeting = protocol::receive_message(socket_.get(), deadline);
  if (!greeting) {
    const std::string logged = first_log_line();
    return fail(ErrorKind::io, executable_ + " did not start: " +
                                   (logged.empty() ? greeting.error().message : logged));
  }
  if (greeting->kind != protocol::MessageKind::greeting ||
      greeting->payload != protocol::compiler_build_id().view())
    return fail(ErrorKind::io, executable_ + " belongs to another build of kweld");
  greeted_ = true;
  return {};
}

tl::expected<protocol::Message, CompilerFailure>
CompilerProcess::ask(const protocol::Message &request, std::chrono::milliseconds time_limit) {
  const auto failed = [](FailureCause cause, std::string why) {
    return tl::unexpected(CompilerFailure{cause, std::move(why)});
  };
  const protocol::Deadline deadline = std::chrono::steady_clock::now() + time_limit;
  if (const Result<> greeting = check_greeting(deadline); !greeting)
    return failed(FailureCause::killed, greeting.error().message);

  const bool accepted = send(request, deadline) && receive(deadline);
  if (accepted)
    if (Result<protocol::Message> reply = receive(deadline))
      return *std::move(reply);

  if (std::chrono::steady_clock::now() >= deadline)
    return failed(accepted ? FailureCause::by_request : FailureCause::killed,
                  "kweld-jit gave no answer within " + std::to_string(time_limit.count()) +
                      " ms; KWELD_JIT_TIMEOUT is the limit");
  const std::string logged = first_log_line();
  if (accepted && !logged.empty())
    return failed(FailureCause::by_request, "kweld-jit failed: " + logged);
  return failed(accepted ? FailureCause::killed : FailureCause::before_request,
                "kweld-jit ended without an answer");
}

Result<> CompilerProcess::send(const protocol::Message &request, protocol::Deadline deadline) {
  KWELD_TRY(check_greeting(deadline));
  return send_message(socket_.get(), request, deadline);
}

void CompilerProcess::send_order(char order) const {
  ::send(socket_.get(), &order, 1, MSG_NOSIGNAL);
}

bool CompilerProcess::has_reply(std::chrono::milliseconds timeout) const {
  pollfd other_end{socket_.get(), POLLIN, 0};
  return poll(&other_end, 1, static_cast<int>(timeout.count())) > 0;
}

Result<protocol::Message> CompilerProcess::receive(protocol::Deadline deadline) const {
  if (auto reply = protocol::receive_message(socket_.get(), deadline))
    return reply;
  return fail(ErrorKind::compiler_unavailable,
              executable_ + " ended without an answer: " + first_log_line());
}

void CompilerProcess::cancel_wait() const { shutdown(socket_.get(), SHUT_RD); }

std::string find_own_executable(const std::string &name) {
  const std::filesystem::path own = std::filesystem::path(path_of_this_code()).parent_path();
  std::vector<std::string> folders = entries_of_variable("PATH");
  folders.insert(folders.begin(), {own, own / "../bin", own / "../libexec"});
  std::erase_if(folders, [](const std::string &folder) { return !folder.starts_with('/'); });
  const std::filesystem::path found = find_executable(name, folders).value_or(own / name);
  return found.lexically_normal();
}

} // namespace kweld
