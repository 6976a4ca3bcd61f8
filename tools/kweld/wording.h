#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace kweld::cli {

/// What printf would print.
[[gnu::format(printf, 1, 2)]] std::string formatted(const char *format, ...);

/// "1 run", "2 runs".
std::string counted(std::uint64_t count, const std::string &one, const std::string &many = "");

/// In the largest unit that fits: "512 B", "1.5 KiB", "9.0 GiB".
std::string bytes_in_words(std::uint64_t bytes);

/// The fewest letters to add, drop or change. Case does not count.
std::size_t edit_distance(std::string_view typed, std::string_view real);

template <class Items, class Name = std::identity>
std::string joined(const Items &items, std::string_view separator, Name name = {}) {
  std::string text;
  std::string_view before;
  for (const auto &item : items) {
    text.append(before).append(name(item));
    before = separator;
  }
  return text;
}

} // namespace kweld::cli
