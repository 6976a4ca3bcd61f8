#pragma once

#include "support/files.h"

#include <chrono>
#include <csignal>
#include <string>
#include <vector>

namespace kweld::cli {

/// A signal does not say whether it was sent to this process alone or to its whole group, control
/// group or tree. So an idle process stands beside the program, and gets whatever the program does.
class GroupWitness {
public:
  /// The caller must block every signal. The witness poses as `command`, and closes
  /// `not_inherited`.
  GroupWitness(const std::vector<std::string> &command, int not_inherited);
  GroupWitness(const GroupWitness &) = delete;
  GroupWitness &operator=(const GroupWitness &) = delete;
  ~GroupWitness();

  /// Whether the same sender's signal has reached the witness, or does within `timeout`.
  /// Each arrival counts once.
  bool also_got(const siginfo_t &signal, std::chrono::milliseconds timeout);

private:
  pid_t process_ = -1;
  FileDescriptor socket_;
};

} // namespace kweld::cli
