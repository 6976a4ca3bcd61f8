#include "tools/kweld/environment_check.h"

#include "cache/server_address.h"
#include "runtime/backends/devices.h"
#include "runtime/config/settings.h"
#include "support/warnings.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <array>
#include <unistd.h>

namespace kweld::cli {
namespace {

constexpr std::string_view variable_prefix = "KWELD_";
constexpr std::array read_by_tools_dev{"KWELD_BUILD_DIR", "KWELD_CMAKE_ARGS",
                                       "KWELD_TOOLCHAIN_DIR"};
/// SYCL runtimes have many variables of their own, so only a close miss is taken for a mistake.
constexpr std::size_t most_edits_of_sycl_name = 4;

bool is_known_variable(std::string_view name) {
  return std::ranges::count(all_settings(), name, &SettingInfo::variable) != 0 ||
         std::ranges::count(read_by_tools_dev, name) != 0 || name.starts_with("KWELD_TEST_");
}

/// Empty if none is near.
std::string_view setting_near(std::string_view name, std::size_t most_edits) {
  const auto edits = [&](const SettingInfo &setting) {
    return edit_distance(name, setting.variable);
  };
  const SettingInfo nearest = std::ranges::min(all_settings(), {}, edits);
  return edits(nearest) <= most_edits ? nearest.variable : "";
}

} // namespace

std::vector<std::string> mistyped_values() {
  std::vector<std::string> sentences;
  const Settings read = read_settings(sentences);
  if (const auto backend = backend_of(read.device); !backend)
    sentences.push_back("KWELD_DEVICE: " + backend.error().message);
  if (!read.cache_url.empty())
    if (const auto address = cache::parse_server_address(read.cache_url); !address)
      sentences.push_back(address.error().message);
  return sentences;
}

std::vector<std::string> unknown_variables() {
  std::vector<std::string> sentences;
  for (char **entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const bool is_ours = name.starts_with(variable_prefix);
    if ((!is_ours && !name.starts_with("SYCL_")) || is_known_variable(name))
      continue;
    const std::string meant(setting_near(name, is_ours ? (name.size() - variable_prefix.size()) / 2
                                                       : most_edits_of_sycl_name));
    if (is_ours || !meant.empty())
      sentences.push_back(std::string(name) + " is not a setting, and has no effect" +
                          (meant.empty() ? "" : "; did you mean " + meant + "?"));
  }
  return sentences;
}

void warn_of_unknown_variables() {
  for (const std::string &sentence : unknown_variables())
    warn(sentence);
}

} // namespace kweld::cli
