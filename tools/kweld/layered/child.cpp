#include "tools/kweld/layered/child.h"

#include "cache/files.h"

#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::cli {
namespace {

/// While it lives, the signals that we pass on wait to be fetched.
class HeldSignals {
public:
  HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
      sigaddset(&held_, number);
    sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals &) = delete;
  HeldSignals &operator=(const HeldSignals &) = delete;
  ~HeldSignals() { restore(); }

  void restore() const {
    std::signal(SIGCHLD, on_child_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  int pass_on_until_end(pid_t child, rusage &usage) const {
    int status = 0;
    while (wait4(child, &status, WNOHANG, &usage) == 0) {
      siginfo_t signal{};
      // What the terminal sends has reached the child already.
      if (sigwaitinfo(&held_, &signal) > 0 && signal.si_signo != SIGCHLD &&
          signal.si_code != SI_KERNEL)
        kill(child, signal.si_signo);
    }
    return status;
  }

private:
  void (*on_child_)(int);
  sigset_t held_{};
  sigset_t before_{};
};

void redirect(int stream, const std::string &path) {
  if (!path.empty())
    dup2(FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600)).get(), stream);
}

[[noreturn]] void become(std::vector<std::string> command, const Variables &variables) {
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

Result<pid_t> fork_and_become(const std::vector<std::string> &command, const Variables &variables,
                              const ChildOptions &options, const HeldSignals *held) {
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
  if (held)
    held->restore();
  redirect(STDOUT_FILENO, options.out);
  redirect(STDERR_FILENO, options.err);
  alarm(options.time_limit);
  become(command, variables);
}

} // namespace

bool Ended::was_interrupted() const {
  const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

std::string Ended::in_words() const {
  return WIFSIGNALED(wait_status) ? "signal " + std::to_string(WTERMSIG(wait_status))
                                  : "exit status " + std::to_string(WEXITSTATUS(wait_status));
}

int Ended::pass_on() const {
  if (!WIFSIGNALED(wait_status))
    return WEXITSTATUS(wait_status);
  std::fflush(nullptr);
  // The core that matters is the child's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(wait_status), SIG_DFL);
  std::raise(WTERMSIG(wait_status));
  return 128 + WTERMSIG(wait_status);
}

Result<pid_t> start_child(const std::vector<std::string> &command, const ChildOptions &options) {
  return fork_and_become(command, {}, options, nullptr);
}

Result<Ended> run_child(const std::vector<std::string> &command, const Variables &variables,
                        const ChildOptions &options) {
  const HeldSignals signals;
  const auto start = std::chrono::steady_clock::now();
  KWELD_ASSIGN(const pid_t child, fork_and_become(command, variables, options, &signals));
  rusage usage{};
  const int status = signals.pass_on_until_end(child, usage);
  return Ended{status,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
               1024.0 * usage.ru_maxrss};
}

Result<Scratch> Scratch::create() {
  const std::string base = variable("TMPDIR");
  std::string path = (base.starts_with('/') ? base : "/tmp") + "/kweld-XXXXXX";
  if (!mkdtemp(path.data()))
    return fail_with_errno("create", path);
  return Scratch(path);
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
