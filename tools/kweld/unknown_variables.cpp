#include "tools/kweld/unknown_variables.h"

#include "runtime/engine/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <unistd.h>
#include <utility>

namespace kweld::cli {
namespace {

constexpr std::string_view variable_prefix = "KWELD_";
constexpr std::array read_by_tools_dev{"KWELD_BUILD_DIR", "KWELD_CMAKE_ARGS",
                                       "KWELD_TOOLCHAIN_DIR"};

/// The fewest letters to add, drop or change. A letter typed in lower case counts as right.
std::size_t edits_between(std::string_view typed, std::string_view real) {
  std::vector<std::size_t> row(real.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (std::toupper(letter) == real[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string suggestion_for(std::string_view name) {
  const auto edits = [&](const SettingInfo &setting) {
    return edits_between(name, setting.variable);
  };
  const SettingInfo nearest = std::ranges::min(all_settings(), {}, edits);
  const bool is_near = 2 * edits(nearest) <= name.size() - variable_prefix.size();
  return is_near ? "; did you mean " + std::string(nearest.variable) + "?" : "";
}

} // namespace

std::vector<std::string> unknown_variables() {
  std::vector<std::string> sentences;
  for (char **entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (name.starts_with(variable_prefix) && std::ranges::count(read_by_tools_dev, name) == 0 &&
        std::ranges::count(all_settings(), name, &SettingInfo::variable) == 0)
      sentences.push_back(std::string(name) + " is not a setting, and has no effect" +
                          suggestion_for(name));
  }
  return sentences;
}

} // namespace kweld::cli
