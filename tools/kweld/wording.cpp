#include "tools/kweld/wording.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdarg>
#include <cstdio>
#include <numeric>
#include <utility>
#include <vector>

namespace kweld::cli {

std::string formatted(const char *format, ...) {
  va_list values;
  va_start(values, format);
  std::string text(std::vsnprintf(nullptr, 0, format, values), ' ');
  va_end(values);
  va_start(values, format);
  std::vsnprintf(text.data(), text.size() + 1, format, values);
  va_end(values);
  return text;
}

std::string counted(std::uint64_t count, const std::string &one, const std::string &many) {
  return std::to_string(count) + " " + (count == 1 ? one : many.empty() ? one + "s" : many);
}

std::string bytes_in_words(std::uint64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " B";
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit)
    amount /= 1024;
  return formatted("%.1f %s", amount, units[unit]);
}

std::size_t edit_distance(std::string_view typed, std::string_view real) {
  const auto upper = [](unsigned char letter) { return std::toupper(letter); };
  std::vector<std::size_t> row(real.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (upper(letter) == upper(real[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

} // namespace kweld::cli
