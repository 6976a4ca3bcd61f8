#include "tools/kweld/layered/child.h"

#include "support/files.h"
#include "tools/kweld/layered/signal_relay.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::cli {
namespace {

void redirect(int stream, const std::string &path) {
  if (!path.empty())
    dup2(FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600)).get(), stream);
}

[[noreturn]] void exec_program(std::vector<std::string> command, const Variables &variables) {
  for (const auto &[name, value] : variables)
    setenv(name.c_str(), value.c_str(), 1);
  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (std::string &word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int cause = errno;
  std::fprintf(stderr, "kweld: cannot run %s: %s\n", words[0], std::strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

/// `prepare` runs in the child.
Result<pid_t> fork_and_exec(const std::vector<std::string> &command, const Variables &variables,
                            const ChildOptions &options, const std::function<void()> &prepare) {
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0)
    return fail_with_errno("start", command.front());
  if (child > 0)
    return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(126);
  prepare();
  redirect(STDOUT_FILENO, options.out);
  redirect(STDERR_FILENO, options.err);
  alarm(options.time_limit);
  exec_program(command, variables);
}

} // namespace

bool ChildExit::was_interrupted() const {
  const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

std::string ChildExit::in_words() const {
  return WIFSIGNALED(wait_status) ? "signal " + std::to_string(WTERMSIG(wait_status))
                                  : "exit status " + std::to_string(WEXITSTATUS(wait_status));
}

int ChildExit::pass_on() const {
  if (!WIFSIGNALED(wait_status))
    return WEXITSTATUS(wait_status);
  std::fflush(nullptr);
  // The core that matters is the child's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(wait_status), SIG_DFL);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(WTERMSIG(wait_status));
  return 128 + WTERMSIG(wait_status);
}

Result<pid_t> start_child(const std::vector<std::string> &command, const ChildOptions &options) {
  return fork_and_exec(command, {}, options, [] {});
}

Result<ChildExit> run_child(const std::vector<std::string> &command, const Variables &variables,
                            const ChildOptions &options) {
  const BlockedSignals signals;
  // The program starts when this pipe closes, so that it never runs without a witness.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return fail_with_errno("start", command.front());
  const FileDescriptor gate(ends[0]);
  FileDescriptor latch(ends[1]);
  KWELD_ASSIGN(const pid_t child, fork_and_exec(command, variables, options, [&] {
                 latch = FileDescriptor();
                 pollfd closed{gate.get()};
                 poll(&closed, 1, -1);
                 signals.restore();
               }));
  GroupWitness witness(command, latch.get());
  latch = FileDescriptor();

  const auto start = std::chrono::steady_clock::now();
  rusage usage{};
  const int status = relay_signals_until_end(child, witness, usage);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return ChildExit{status, time.count(), 1024.0 * usage.ru_maxrss};
}

Result<Scratch> Scratch::create() {
  // A program that runs plainly with a bad TMPDIR must run under kweld too.
  for (const std::string &base :
       {variable("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    std::string path = base + "/kweld-XXXXXX";
    // The path may go into LD_PRELOAD, which is split at these characters.
    const bool is_usable = base.starts_with('/') && base.find_first_of(": ;") == std::string::npos;
    if (is_usable && mkdtemp(path.data()))
      return Scratch(path);
  }
  return fail_with_errno("create a folder in", "TMPDIR, /tmp or /dev/shm");
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (!path_.empty())
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path own_prefix() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
}

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::string before_variable(const std::string &first, const char *name) {
  return variable(name).empty() ? first : first + ":" + variable(name);
}

} // namespace kweld::cli
