#include "tools/kweld/commands.h"
#include "tools/kweld/wording.h"

#include <cstdio>

namespace kweld::cli {
namespace {

/// Follows the words before the cursor down the commands. With no reply, bash completes files.
constexpr const char *bash_completer = R"(
_kweld() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local command=kweld i words offered
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} != -- ]] || return 0
    [[ ${COMP_WORDS[i]} == -* ]] || ! _kweld_words "$command ${COMP_WORDS[i]}" ||
      command+=" ${COMP_WORDS[i]}"
  done
  { [[ $before == -* ]] && _kweld_words "$command $before"; } || _kweld_words "$command"
  for offered in $words; do
    [[ $offered == "$word"* && ($word == -* || $offered != -*) ]] && COMPREPLY+=("$offered")
  done
  return 0
}

complete -o default -F _kweld kweld
)";

void print_case(const std::string &before, const std::vector<std::string> &words) {
  std::printf("    '%s') words='%s' ;;\n", before.c_str(), joined(words, " ").c_str());
}

void print_cases(const CommandInfo &command, const std::string &path) {
  std::vector<std::string> words;
  for (const OptionInfo &option : command.options) {
    const auto &offered = option.flags.empty() ? option.choices : option.flags;
    words.insert(words.end(), offered.begin(), offered.end());
    for (const std::string &flag : option.flags)
      if (!option.value.empty())
        print_case(path + " " + flag, option.choices);
  }
  for (const CommandInfo &subcommand : command.commands) {
    words.push_back(subcommand.name);
    print_cases(subcommand, path + " " + subcommand.name);
  }
  print_case(path, words);
}

} // namespace

void add_completion_command(Command &root) {
  Command &completion = root.add("completion", "Print the script that completes kweld's commands.",
                                 "source <(kweld completion bash)");
  completion.option("SHELL", completion.values<std::string>(), "The shell")
      .required()
      .one_of({"bash"})
      .action([&root] {
        std::puts("# Written by `kweld completion bash`.\n\n_kweld_words() {\n  case $1 in");
        print_cases(root.describe(), "kweld");
        std::printf("    *) return 1 ;;\n  esac\n}\n%s", bash_completer);
        return 0;
      });
}

} // namespace kweld::cli
