#pragma once

#include "support/digest.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace kweld {

// Stored numbers are little-endian. These stand apart from the model's encoding, which is free to
// change with each build, while stored formats never change.

template <class T> void append_number(std::string &bytes, T number) {
  for (std::size_t i = 0; i < sizeof(T); ++i)
    bytes += static_cast<char>(number >> (8 * i));
}

/// Removes a prefix of at most `size` bytes, and returns it.
inline std::string_view take_bytes(std::string_view &bytes, std::size_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(taken.size());
  return taken;
}

template <class T> T take_number(std::string_view &bytes) {
  const std::string_view taken = take_bytes(bytes, sizeof(T));
  T number = 0;
  for (std::size_t i = 0; i < taken.size(); ++i)
    number |= T{static_cast<std::uint8_t>(taken[i])} << (8 * i);
  return number;
}

inline Digest take_digest(std::string_view &bytes) {
  Digest digest;
  std::ranges::copy(take_bytes(bytes, sizeof(Digest)), digest.bytes.begin());
  return digest;
}

} // namespace kweld
