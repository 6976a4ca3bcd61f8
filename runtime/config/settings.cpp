#include "runtime/config/settings.h"

#include "support/warnings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <forward_list>
#include <mutex>

namespace kweld {
namespace {

constexpr std::array setting_table{
#define KWELD_SETTING(field, variable, type, default_value, choices, description)                  \
  SettingInfo{variable, SettingType::type, default_value, choices, description},
#include "runtime/config/settings.def"
#undef KWELD_SETTING
};

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool is_one_of(std::string_view word, std::string_view choices) {
  const auto barred = [](std::string_view text) { return std::string("|").append(text) + "|"; };
  return word.find('|') == std::string_view::npos &&
         barred(choices).find(barred(word)) != std::string::npos;
}

// Each of these leaves `value` alone if the text is not allowed.

bool parse_setting(const SettingInfo &, std::string_view text, bool &value) {
  const std::string word = lower_case(text);
  const bool on = is_one_of(word, "1|true|on|yes");
  if (!on && !is_one_of(word, "0|false|off|no"))
    return false;
  value = on;
  return true;
}

bool parse_setting(const SettingInfo &setting, std::string_view text, std::optional<bool> &value) {
  bool on = false;
  if (parse_setting(setting, text, on))
    value = on;
  return value || lower_case(text) == "auto";
}

bool parse_setting(const SettingInfo &setting, std::string_view text, std::uint64_t &value) {
  if (bool on = false; setting.type == SettingType::level && parse_setting(setting, text, on)) {
    value = on ? 1 : 0;
    return true;
  }
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string unit = lower_case({end, text.end()});
  if (error != std::errc{} || (!unit.empty() && setting.type != SettingType::size))
    return false;
  if (!unit.empty()) {
    const std::size_t power = std::string_view("kmgt").find(unit[0]);
    if (power == std::string_view::npos || !is_one_of(unit.substr(1), "|b|ib") ||
        __builtin_mul_overflow(number, std::uint64_t{1024} << (10 * power), &number))
      return false;
  }
  value = number;
  return true;
}

bool parse_setting(const SettingInfo &setting, std::string_view text, std::string &value) {
  if (setting.type != SettingType::choice)
    value = text;
  else if (is_one_of(lower_case(text), setting.choices))
    value = lower_case(text);
  else
    return false;
  return true;
}

template <class T>
void read_setting(const SettingInfo &setting, T &value, std::vector<std::string> &problems) {
  parse_setting(setting, setting.default_value, value);
  const std::string variable(setting.variable);
  const char *given = std::getenv(variable.c_str());
  if (given && *given && !parse_setting(setting, given, value))
    problems.push_back(variable + "='" + given + "' is ignored: it must be " +
                       allowed_values(setting));
}

std::atomic<const Settings *> current_settings{nullptr};

const Settings &load_settings(bool again) {
  // Never destroyed: settings are read while the process exits.
  static auto &versions = *new std::forward_list<Settings>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (again || versions.empty()) {
    std::vector<std::string> problems;
    versions.push_front(read_settings(problems));
    current_settings = &versions.front();
    for (const std::string &problem : problems)
      warn(problem);
  }
  return versions.front();
}

} // namespace

std::span<const SettingInfo> all_settings() { return setting_table; }

std::string allowed_values(const SettingInfo &setting) {
  switch (setting.type) {
  case SettingType::flag:
    return "0 or 1 (also true, false, on, off, yes, no)";
  case SettingType::tristate:
    return "auto, 0 or 1 (also true, false, on, off, yes, no)";
  case SettingType::number:
    return "a whole number, 0 or more";
  case SettingType::level:
    return "a whole number, 0 or more (true, on and yes are 1; false, off and no are 0)";
  case SettingType::size:
    return "a number of bytes, with K, M, G or T after it if you like";
  case SettingType::choice: {
    std::string words = "one of ";
    for (const char c : setting.choices)
      words += c == '|' ? ", " : std::string(1, c);
    return words;
  }
  default:
    return std::string(setting.choices.empty() ? "any text" : setting.choices);
  }
}

Settings read_settings(std::vector<std::string> &problems) {
  Settings read;
  const SettingInfo *row = setting_table.data();
#define KWELD_SETTING(field, ...) read_setting(*row++, read.field, problems);
#include "runtime/config/settings.def"
#undef KWELD_SETTING
  return read;
}

const Settings &settings() {
  const Settings *loaded = current_settings.load(std::memory_order_acquire);
  return loaded ? *loaded : load_settings(false);
}

RelaxedMath relaxed_math(bool asked) {
  const std::optional<bool> set = settings().relaxed_math;
  if (asked || set == true)
    return RelaxedMath::across_kernels;
  return set ? RelaxedMath::nowhere : RelaxedMath::within_kernels;
}

void reload_settings() { load_settings(true); }

} // namespace kweld
