#pragma once

#include "support/result.h"

#include <filesystem>
#include <map>
#include <string>
#include <sys/types.h>
#include <vector>

namespace kweld::cli {

/// Added to a child's environment.
using Variables = std::map<std::string, std::string>;

struct ChildExit {
  /// As from waitpid.
  int wait_status = 0;
  double seconds = 0;
  /// The most resident memory of the child, or of one of the descendants that were waited for.
  double peak_bytes = 0;

  [[nodiscard]] bool succeeded() const { return wait_status == 0; }
  /// Whether it died of a signal by which users end a job.
  [[nodiscard]] bool was_interrupted() const;
  /// Such as "exit status 3".
  [[nodiscard]] std::string in_words() const;
  /// The status for this process to exit with. If a signal killed the child, it kills us too.
  [[nodiscard]] int pass_on() const;
};

struct ChildOptions {
  /// Files that receive the streams. Empty leaves one as it is.
  std::string out;
  std::string err;
  /// The seconds after which the child gets SIGALRM. 0 is never.
  unsigned time_limit = 0;
};

/// Starts a program, which dies with this process. One that cannot start ends with status 126 or
/// 127, as in a shell. The caller waits for it.
Result<pid_t> start_child(const std::vector<std::string> &command,
                          const ChildOptions &options = {});

/// Starts a program likewise and waits for its end. A signal for this process or its group reaches
/// the program once. Another thread of this process, if there is one, may take it first.
Result<ChildExit> run_child(const std::vector<std::string> &command, const Variables &variables,
                            const ChildOptions &options = {});

/// A private folder, removed with all it holds.
class Scratch {
public:
  static Result<Scratch> create();
  Scratch(Scratch &&other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~Scratch();

  [[nodiscard]] const std::filesystem::path &path() const { return path_; }

private:
  explicit Scratch(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

/// The folder that has this program's bin/ and lib/.
std::filesystem::path own_prefix();

/// A variable of this process; empty if it is unset.
std::string variable(const char *name);
/// `first`, then what the variable holds now, separated by a colon.
std::string before_variable(const std::string &first, const char *name);

} // namespace kweld::cli
