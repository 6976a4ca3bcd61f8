#include "runtime/config/settings.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/wording.h"

#include <cstdio>

namespace kweld::cli {
namespace {

/// Safe at the start of a line too.
std::string roff_text(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    if (c == '\\')
      escaped += "\\e";
    else if (c == '-')
      escaped += "\\-";
    else
      escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

void print_tagged(std::string_view tag, std::string_view text) {
  std::printf(".TP\n\\fB%s\\fR\n%s\n", roff_text(tag).c_str(), roff_text(text).c_str());
}

void print_option(const OptionInfo &option) {
  std::string tag = joined(option.flags, ", ");
  if (!option.value.empty())
    tag += (tag.empty() ? "" : " ") + option.value;
  print_tagged(tag, option.help);
}

std::string operands_of(const CommandInfo &command) {
  std::string text;
  for (const OptionInfo &option : command.options)
    if (option.flags.empty())
      text.append(" ").append(option.value);
  return command.takes_program ? text + " -- PROGRAM [ARGS...]" : text;
}

void print_commands(const CommandInfo &parent, const std::string &path) {
  for (const CommandInfo &command : parent.commands) {
    const std::string name = path + " " + command.name;
    std::printf(".SS %s\n%s\n", roff_text(name + operands_of(command)).c_str(),
                roff_text(command.summary).c_str());
    for (const OptionInfo &option : command.options)
      if (option.flags.empty() || option.flags.back() != "--help")
        print_option(option);
    std::printf(".PP\nExample:\n.EX\n%s\n.EE\n", roff_text(command.example).c_str());
    print_commands(command, name);
  }
}

void print_man_page(const CommandInfo &root) {
  std::printf(".TH KWELD 1 \"\" \"kweld %s\"\n.SH NAME\nkweld \\- %s\n", KWELD_VERSION,
              roff_text(root.summary).c_str());
  std::puts(".SH SYNOPSIS\n.B kweld\n.I COMMAND\n[OPTIONS]\n.SH OPTIONS");
  for (const OptionInfo &option : root.options)
    print_option(option);
  std::puts(".SH COMMANDS");
  print_commands(root, root.name);
  std::puts(".SH ENVIRONMENT");
  for (const SettingInfo &setting : all_settings()) {
    std::string text = std::string(setting.description) + " Values: " + allowed_values(setting);
    if (!setting.default_value.empty())
      text.append(". Default: ").append(setting.default_value);
    print_tagged(setting.variable, text + ".");
  }
  std::puts(".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for bad usage.\n"
            ".B kweld run\nexits with its program's status.\n"
            ".SH SEE ALSO\nThe manual is in\n.I share/doc/kweld\nunder the install prefix.");
}

} // namespace

void add_manual_command(Command &root) {
  root.add("manual", "Print the man page, as roff.", "kweld manual | man -l -").action([&root] {
    print_man_page(root.describe());
    return 0;
  });
}

} // namespace kweld::cli
