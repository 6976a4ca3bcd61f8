#include "tools/kweld/layered/group_witness.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::cli {
namespace {

struct Question {
  int signal;
  pid_t sender;
  timespec timeout;
};

/// Whoever picks processes by name or by command line must not find the witness along with kweld.
void pose_as(const std::vector<std::string> &command) {
  prctl(PR_SET_NAME, "signal-witness");
  std::string line;
  for (const std::string &word : command)
    line += word + '\0';
  std::ifstream file("/proc/self/cmdline");
  line.resize(std::string(std::istreambuf_iterator<char>(file), {}).size());
  if (!line.empty())
    line.copy(program_invocation_name, line.size() - 1);
}

[[noreturn]] void answer_questions(int socket) {
  for (Question question{}; recv(socket, &question, sizeof question, 0) > 0;) {
    sigset_t wanted{};
    sigaddset(&wanted, question.signal);
    siginfo_t got{};
    const bool same =
        sigtimedwait(&wanted, &got, &question.timeout) > 0 && got.si_pid == question.sender;
    send(socket, &same, sizeof same, MSG_NOSIGNAL);
  }
  _exit(0);
}

} // namespace

GroupWitness::GroupWitness(const std::vector<std::string> &command, int not_inherited) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return;
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor theirs(ends[1]);
  process_ = fork();
  if (process_ != 0)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(socket_.get());
  pose_as(command);
  close(not_inherited);
  answer_questions(theirs.get());
}

GroupWitness::~GroupWitness() {
  if (process_ < 0)
    return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool GroupWitness::also_got(const siginfo_t &signal, std::chrono::milliseconds timeout) {
  const Question question{
      signal.si_signo, signal.si_pid, {0, std::chrono::nanoseconds(timeout).count()}};
  if (process_ < 0 || send(socket_.get(), &question, sizeof question, MSG_NOSIGNAL) < 0)
    return false;
  // The whole group may have been stopped, and only this process continued.
  for (pollfd answer{socket_.get(), POLLIN}; poll(&answer, 1, 200) == 0;)
    kill(process_, SIGCONT);
  bool same = false;
  recv(socket_.get(), &same, sizeof same, 0);
  return same;
}

} // namespace kweld::cli
