#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kweld::test {

/// The checkout and the build folder. The latter has bin/ and lib/.
std::string source_dir();
std::string build_dir();

/// A new folder, removed with all it holds.
class TempDir {
public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir &) = delete;
  TempDir &operator=(const TempDir &) = delete;

  const std::string &path() const { return path_; }
  std::string operator/(const std::string &name) const { return path_ + "/" + name; }

private:
  std::string path_;
};

/// Sets an environment variable, or unsets it, until the end of the scope.
class ScopedEnv {
public:
  ScopedEnv(std::string name, const std::optional<std::string> &value);
  ~ScopedEnv();
  ScopedEnv(const ScopedEnv &) = delete;
  ScopedEnv &operator=(const ScopedEnv &) = delete;

private:
  std::string name_;
  std::optional<std::string> previous_;
};

std::string read_text(const std::string &path);
void write_text(const std::string &path, const std::string &text);

struct Finished {
  /// The exit status, or 128 plus the number of the fatal signal.
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program to its end. `variables` are NAME=value; build/bin is on PATH.
Finished run(const std::vector<std::string> &command,
             const std::vector<std::string> &variables = {});

} // namespace kweld::test
