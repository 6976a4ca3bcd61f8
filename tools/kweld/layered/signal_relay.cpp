#include "tools/kweld/layered/signal_relay.h"

#include <sys/wait.h>
#include <unistd.h>

namespace kweld::cli {
namespace {

using namespace std::chrono_literals;

/// Those who signal a control group or a tree do so one process after another.
constexpr auto time_to_reach_all = 20ms;

sigset_t every_signal() {
  sigset_t set{};
  sigfillset(&set);
  return set;
}

sigset_t only(int number) {
  sigset_t set{};
  sigaddset(&set, number);
  return set;
}

bool take_pending(const sigset_t &set, siginfo_t &signal) {
  constexpr timespec at_once{};
  return sigtimedwait(&set, &signal, &at_once) > 0;
}

/// Gives up now and then, since a driver's thread in this process may take the child's SIGCHLD.
bool await(const sigset_t &set, siginfo_t &signal) {
  constexpr timespec timeout{.tv_sec = 1};
  return sigtimedwait(&set, &signal, &timeout) > 0;
}

bool is_pending(int number) {
  sigset_t pending{};
  sigpending(&pending);
  return sigismember(&pending, number) == 1;
}

bool is_job_control_stop(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool child_got_it(const siginfo_t &signal, pid_t child, GroupWitness &witness) {
  if (!witness.also_got(signal, time_to_reach_all))
    return false;
  // Repeats of a standard signal merge, and may have done so in the witness but not here.
  for (siginfo_t repeat{};
       signal.si_signo < SIGRTMIN && take_pending(only(signal.si_signo), repeat);)
    witness.also_got(repeat, 0ms);
  return getpgid(child) == getpgrp();
}

void pass_on(const siginfo_t &signal, pid_t child, GroupWitness &witness) {
  if (signal.si_code == SI_QUEUE) {
    sigqueue(child, signal.si_signo, signal.si_value);
    return;
  }
  if (child_got_it(signal, child, witness))
    return;
  const bool was_undone = is_job_control_stop(signal.si_signo) && is_pending(SIGCONT);
  if (!was_undone)
    kill(child, signal.si_signo);
}

/// Returns once this process is continued.
void stop_self(int number) {
  const sigset_t set = only(number);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

} // namespace

BlockedSignals::BlockedSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
  const sigset_t all = every_signal();
  sigprocmask(SIG_BLOCK, &all, &before_);
}

BlockedSignals::~BlockedSignals() {
  for (siginfo_t dropped{}; take_pending(every_signal(), dropped);) {
  }
  restore();
}

void BlockedSignals::restore() const {
  std::signal(SIGCHLD, on_child_);
  sigprocmask(SIG_SETMASK, &before_, nullptr);
}

int relay_signals_until_end(pid_t child, GroupWitness &witness, rusage &usage) {
  const sigset_t all = every_signal();
  int stopped_by = 0;
  bool asked_to_stop = false;
  for (;;) {
    if (int status = 0; wait4(child, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) == child) {
      if (WIFEXITED(status) || WIFSIGNALED(status))
        return status;
      stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    }
    // Whoever sends SIGSTOP to the child alone will continue it alone, and would leave us stopped.
    const bool should_stop = is_job_control_stop(stopped_by) || (stopped_by != 0 && asked_to_stop);
    siginfo_t signal{};
    if (!(should_stop ? take_pending(all, signal) : await(all, signal))) {
      if (should_stop)
        stop_self(std::exchange(stopped_by, 0));
      continue;
    }
    if (is_job_control_stop(signal.si_signo) || signal.si_signo == SIGCONT)
      asked_to_stop = signal.si_signo != SIGCONT;
    // The kernel's SIGCHLD is about our own children.
    if (signal.si_signo != SIGCHLD || signal.si_code <= 0)
      pass_on(signal, child, witness);
  }
}

} // namespace kweld::cli
