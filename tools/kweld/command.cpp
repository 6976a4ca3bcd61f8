#include "tools/kweld/command.h"

#include "tools/kweld/wording.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>

namespace kweld::cli {
namespace {

constexpr int usage_status = 2;

} // namespace

Command::Command(const std::string &name, const std::string &summary, const std::string &version)
    : app_(std::make_shared<CLI::App>(summary, name)) {
  app_->set_version_flag("--version", name + " " + version);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->enable_footer_formatting(false);
  example_ = name + " run -- ./program";
  app_->footer("Example:\n  " + example_);
}

Command &Command::add(const std::string &name, const std::string &summary,
                      const std::string &example) {
  CLI::App *app = app_->add_subcommand(name, summary)->footer("Example:\n  " + example);
  subcommands_.push_back(Command(app_->get_subcommand_ptr(app)));
  subcommands_.back().example_ = example;
  return subcommands_.back();
}

template <class T>
Command &Command::option(const std::string &usage, T &value, const std::string &help) {
  if constexpr (std::is_same_v<T, bool>) {
    app_->add_flag(usage, value, help);
  } else {
    const std::size_t space = usage.find(' ');
    CLI::Option *added = app_->add_option(usage.substr(0, space), value, help);
    added->type_name(space == std::string::npos ? "" : usage.substr(space + 1));
    if constexpr (std::is_same_v<T, std::vector<std::string>>)
      added->allow_extra_args(!usage.starts_with('-'));
  }
  return *this;
}

template Command &Command::option(const std::string &, bool &, const std::string &);
template Command &Command::option(const std::string &, std::string &, const std::string &);
template Command &Command::option(const std::string &, std::uint64_t &, const std::string &);
template Command &Command::option(const std::string &, double &, const std::string &);
template Command &Command::option(const std::string &, std::vector<std::string> &,
                                  const std::string &);

Command &Command::required() {
  app_->get_options().back()->required();
  return *this;
}

Command &Command::one_of(const std::vector<std::string> &choices) {
  CLI::Option *option = app_->get_options().back();
  option->check(CLI::IsMember(choices).description(""));
  option->description(option->get_description() + ": " + joined(choices, ", "));
  choices_[option->get_name()] = choices;
  return *this;
}

Command &Command::program(std::vector<std::string> &words) {
  program_ = &words;
  app_->prefix_command();
  app_->usage("kweld " + app_->get_name() + " [OPTIONS] -- PROGRAM [ARGS...]");
  return *this;
}

Command &Command::action(Action action) {
  action_ = std::move(action);
  return *this;
}

CommandInfo Command::describe() const {
  CommandInfo info{app_->get_name(), app_->get_description(), example_, program_ != nullptr};
  for (const CLI::Option *option : app_->get_options()) {
    OptionInfo &described = info.options.emplace_back();
    for (const std::string &letter : option->get_snames())
      described.flags.push_back("-" + letter);
    for (const std::string &word : option->get_lnames())
      described.flags.push_back("--" + word);
    if (option->get_items_expected_max() > 0)
      described.value = described.flags.empty() ? option->get_name() : option->get_type_name();
    described.help = option->get_description();
    if (const auto choices = choices_.find(option->get_name()); choices != choices_.end())
      described.choices = choices->second;
  }
  for (const Command &subcommand : subcommands_)
    info.commands.push_back(subcommand.describe());
  std::ranges::sort(info.commands, {}, &CommandInfo::name);
  return info;
}

Command &Command::chosen() {
  for (Command &subcommand : subcommands_)
    if (subcommand.app_->parsed())
      return subcommand.chosen();
  return *this;
}

/// A sentence, if the first word left over is nearly the name of a subcommand.
std::string Command::misspelling() const {
  const std::vector<std::string> words = app_->remaining();
  if (subcommands_.empty() || words.empty() || words.front().starts_with('-'))
    return "";
  const std::string &typed = words.front();
  const auto edits = [&](const Command &command) {
    return edit_distance(typed, command.app_->get_name());
  };
  const Command &nearest = *std::ranges::min_element(subcommands_, {}, edits);
  if (edits(nearest) > std::max<std::size_t>(2, typed.size() / 2))
    return "";
  return typed + " is not a command; did you mean " + nearest.app_->get_name() + "?";
}

/// `tail` is the first "--" and all that follows it.
void Command::take_program(const std::vector<std::string> &tail) {
  if (!program_) {
    if (!tail.empty())
      throw CLI::ExtrasError(tail);
    return;
  }
  *program_ = app_->remaining();
  if (!program_->empty() && program_->front().starts_with('-'))
    throw CLI::ExtrasError({program_->front()});
  const bool skip_dashes = program_->empty() && !tail.empty();
  program_->insert(program_->end(), tail.begin() + (skip_dashes ? 1 : 0), tail.end());
}

int Command::run(int argc, char **argv) {
  // CLI11 never sees a program's words: it would read "[a,b]" as a list.
  char **const end = argv + argc;
  char **const dashes = std::find(argv, end, std::string_view("--"));
  try {
    app_->parse(static_cast<int>(dashes - argv), argv);
    chosen().take_program({dashes, end});
  } catch (const CLI::ParseError &error) {
    const std::string sentence = error.get_exit_code() == 0 ? "" : chosen().misspelling();
    if (sentence.empty())
      return app_->exit(error) == 0 ? 0 : usage_status;
    std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), sentence.c_str());
    return usage_status;
  }

  const Command &command = chosen();
  if (!command.action_) {
    std::fputs(app_->help().c_str(), stderr);
    return usage_status;
  }
  const Result<int> status = command.action_();
  if (!status)
    std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), status.error().message.c_str());
  return status.value_or(1);
}

} // namespace kweld::cli
