#include "support/detached_process.h"

#include "support/files.h"

#include <cerrno>
#include <csignal>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// glibc's other name for clone(), which sanitizers do not mistake for a fork.
extern "C" int __clone(int (*)(void *), void *stack, int flags, void *argument, ...);

namespace kweld {
namespace {

class Spawn {
public:
  Spawn(const std::vector<std::string> &command, int input, int output) {
    for (const std::string &word : command)
      arguments_.push_back(const_cast<char *>(word.c_str()));
    arguments_.push_back(nullptr);
    // What is preloaded into the program, such as a profiler or another LLVM, stays there.
    for (char **variable = environ; variable && *variable; ++variable)
      if (!std::string_view(*variable).starts_with("LD_PRELOAD="))
        environment_.push_back(*variable);
    environment_.push_back(nullptr);

    posix_spawn_file_actions_init(&actions_);
    posix_spawn_file_actions_adddup2(&actions_, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions_, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions_, output, STDERR_FILENO);

    sigset_t signals;
    posix_spawnattr_init(&attributes_);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    // Not a session: Linux shares the processors equally among those, whatever their priority.
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                               POSIX_SPAWN_SETSIGDEF);
  }
  Spawn(const Spawn &) = delete;
  Spawn &operator=(const Spawn &) = delete;
  ~Spawn() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  /// An intermediate process spawns the program and ends. It shares our memory while this thread
  /// sleeps, and has no exit signal, which hides it from a plain wait().
  Result<int> through_intermediate() {
    std::vector<char> stack(std::size_t{256} << 10);
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    const int intermediate =
        __clone(start, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, this);
    if (intermediate < 0)
      error_ = errno;
    else
      waitpid(intermediate, nullptr, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    errno = error_;
    if (error_ != 0)
      return fail_with_errno("start", arguments_[0]);
    return process_;
  }

private:
  static int start(void *self) {
    Spawn &spawn = *static_cast<Spawn *>(self);
    spawn.error_ =
        posix_spawn(&spawn.process_, spawn.arguments_[0], &spawn.actions_, &spawn.attributes_,
                    spawn.arguments_.data(), spawn.environment_.data());
    return 0;
  }

  std::vector<char *> arguments_;
  std::vector<char *> environment_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  pid_t process_ = 0;
  int error_ = ECHILD;
};

} // namespace

Result<int> spawn_detached(const std::vector<std::string> &command, int input, int output) {
  return Spawn(command, input, output).through_intermediate();
}

} // namespace kweld
