#pragma once

#include "runtime/model/launch.h"
#include "support/result.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kweld {

enum class SettingType : std::uint8_t { flag, tristate, number, level, size, choice, text, secret };

namespace setting_value {
using flag = bool;
using tristate = std::optional<bool>;
using number = std::uint64_t;
using level = std::uint64_t;
using size = std::uint64_t;
using choice = std::string;
using text = std::string;
using secret = std::string;
} // namespace setting_value

/// One field for each row of settings.def.
struct Settings {
#define KWELD_SETTING(field, variable, type, ...) setting_value::type field{};
#include "runtime/config/settings.def"
#undef KWELD_SETTING
};

struct SettingInfo {
  std::string_view variable;
  SettingType type;
  std::string_view default_value;
  std::string_view choices;
  std::string_view description;
};

std::span<const SettingInfo> all_settings();

/// In words, such as "0 or 1 (also true, false, on, off, yes, no)".
std::string allowed_values(const SettingInfo &setting);

/// Reads the environment now. A mistyped value leaves the default, and adds to `problems` a
/// sentence that names the variable and its allowed values.
Settings read_settings(std::vector<std::string> &problems);

/// The environment as it was at the first call, which prints any problems. Cheap.
const Settings &settings();

/// What `KWELD_RELAXED_MATH` allows, or more if a batch is `asked` to relax across its kernels.
RelaxedMath relaxed_math(bool asked = false);

/// Makes `settings()` read the environment again. Earlier references stay valid.
void reload_settings();

} // namespace kweld
