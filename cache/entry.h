#pragma once

#include "support/digest.h"
#include "support/result.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace kweld::cache {

inline constexpr std::uint32_t entry_version = 1;
inline constexpr std::uint64_t max_entry_bytes = std::uint64_t{256} << 20;

/// What every store holds. The stores never look inside the payload.
struct Entry {
  Digest key;
  /// The build that wrote the payload. It is part of the key too, so no other build reads it.
  Digest compiler;
  /// One word, such as "plan".
  std::string kind;
  /// For people, such as the kernels' names.
  std::string label;
  std::string payload;

  bool operator==(const Entry &) const = default;
};

/// The entry's stored form, with its version and checksum.
std::string seal(const Entry &entry);

/// Fails as `unsupported` for a later release's format, and otherwise as `damaged`.
Result<Entry> unseal(std::string_view bytes);
/// Also checks that the entry is the one that was asked for.
Result<Entry> unseal(std::string_view bytes, const Digest &key);

} // namespace kweld::cache
