#include "runtime/config/settings.h"
#include "support/warnings.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/environment_check.h"
#include "tools/kweld/json.h"

#include <cstdlib>

namespace kweld::cli {
namespace {

struct ConfigArguments {
  bool json = false;
  bool markdown = false;
};

/// As the environment has it. Absent when unset.
std::optional<std::string> shown_value(const SettingInfo &setting) {
  const char *value = std::getenv(std::string(setting.variable).c_str());
  if (value == nullptr || *value == '\0')
    return std::nullopt;
  return setting.type == SettingType::secret ? "(hidden)" : value;
}

void print_settings_as_text() {
  for (const SettingInfo &setting : all_settings()) {
    const std::string fallback(setting.default_value);
    const std::string value =
        shown_value(setting).value_or(fallback.empty() ? "(unset)" : fallback + " (default)");
    std::printf("%-28s %s\n", std::string(setting.variable).c_str(), value.c_str());
  }
}

void print_settings_as_json(const std::vector<std::string> &problems,
                            const std::vector<std::string> &warnings) {
  Json settings = Json::array();
  for (const SettingInfo &setting : all_settings()) {
    const std::optional<std::string> value = shown_value(setting);
    settings.push_back({{"variable", setting.variable},
                        {"value", value ? Json(*value) : Json()},
                        {"default", setting.default_value},
                        {"allowed", allowed_values(setting)},
                        {"description", setting.description}});
  }
  print_json({{"settings", settings}, {"problems", problems}, {"warnings", warnings}});
}

std::string as_table_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    if (std::string_view("|*<$[").find(c) != std::string_view::npos)
      cell += '\\';
    cell += c;
  }
  return cell + " |";
}

void print_settings_page() {
  std::puts(
      "# Settings\n\n"
      "Settings are environment variables, read once when kweld starts. An empty one is\n"
      "unset. A mistyped value is reported, and the default is used; but a mistyped\n"
      "`KWELD_DEVICE` is an error. `kweld config [--json]` shows the present values with secrets\n"
      "hidden, and exits with 1 if one is mistyped. `kweld config --markdown` writes this page.\n"
      "The fields of the statistics are in [the C++ API](api.md#statistics).\n\n"
      "| variable | default | values | meaning |\n"
      "|---|---|---|---|");
  for (const SettingInfo &setting : all_settings())
    std::printf("| `%s` | %s %s %s\n", std::string(setting.variable).c_str(),
                as_table_cell(setting.default_value).c_str(),
                as_table_cell(allowed_values(setting)).c_str(),
                as_table_cell(setting.description).c_str());
}

Result<int> show_config(const ConfigArguments &arguments) {
  if (arguments.markdown) {
    print_settings_page();
    return 0;
  }
  const std::vector<std::string> problems = mistyped_values();
  const std::vector<std::string> warnings = unknown_variables();
  if (arguments.json)
    print_settings_as_json(problems, warnings);
  else
    print_settings_as_text();
  for (const std::string &problem : problems)
    warn(problem);
  for (const std::string &warning : warnings)
    warn(warning);
  return problems.empty() ? 0 : 1;
}

} // namespace

void add_config_command(Command &root) {
  Command &config = root.add("config", "Show the settings, and report mistyped ones.",
                             "KWELD_CACHE_SIZE=4G kweld config");
  auto &arguments = config.values<ConfigArguments>();
  config.option("--json", arguments.json, "Print one JSON object.")
      .option("--markdown", arguments.markdown, "Print the manual's page of settings.")
      .action([&arguments] { return show_config(arguments); });
}

} // namespace kweld::cli
