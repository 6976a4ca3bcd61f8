#pragma once

#include "support/result.h"

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace kweld::cli {

struct OptionInfo {
  /// Such as "-o" and "--output". A positional argument has none.
  std::vector<std::string> flags;
  /// What stands for the value in a synopsis. Empty if it takes none.
  std::string value;
  std::string help;
  std::vector<std::string> choices;
};

/// A command as the manual and the shell's completion show it.
struct CommandInfo {
  std::string name;
  std::string summary;
  std::string example;
  bool takes_program = false;
  std::vector<OptionInfo> options;
  std::vector<CommandInfo> commands;
};

/// One command of the command line. It hides CLI11, whose header is slow to compile.
class Command {
public:
  /// Yields the exit status. An error is printed, and the status is then 1.
  using Action = std::function<Result<int>()>;

  Command(const std::string &name, const std::string &summary, const std::string &version);

  /// Adds a subcommand. Its help ends with `example`, a whole command line.
  Command &add(const std::string &name, const std::string &summary, const std::string &example);

  /// A place for parsed values that lives as long as the command.
  template <class T> T &values() {
    auto made = std::make_shared<T>();
    values_ = made;
    return *made;
  }

  /// `usage` is "--flag", "-s,--long VALUE", or a bare word for a positional argument. T is bool
  /// (a flag), std::string, std::uint64_t, double or std::vector<std::string>.
  template <class T> Command &option(const std::string &usage, T &value, const std::string &help);
  /// The option added last must be given.
  Command &required();
  /// The option added last takes only these values.
  Command &one_of(const std::vector<std::string> &choices);

  /// Takes a trailing `-- PROGRAM ARGS...` word for word. It stays empty if none is given.
  Command &program(std::vector<std::string> &words);

  Command &action(Action action);

  [[nodiscard]] CommandInfo describe() const;

  /// Parses the arguments and runs the chosen command. Bad usage gives status 2.
  int run(int argc, char **argv);

private:
  explicit Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  Command &chosen();
  [[nodiscard]] std::string misspelling() const;
  void take_program(const std::vector<std::string> &tail);

  std::shared_ptr<CLI::App> app_;
  std::list<Command> subcommands_;
  std::shared_ptr<void> values_;
  std::vector<std::string> *program_ = nullptr;
  Action action_;
  std::string example_;
  /// By the name of the option.
  std::map<std::string, std::vector<std::string>> choices_;
};

} // namespace kweld::cli
