#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace kweld {

/// A BLAKE2b-256 hash. Equal digests are taken to mean equal content.
struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  std::string hex() const;
  static std::optional<Digest> from_hex(std::string_view text);

  std::string_view view() const {
    return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
  }

  friend auto operator<=>(const Digest &, const Digest &) = default;
};

Digest digest_of(std::string_view bytes);

/// A digest that only those who know `secret` can compute.
Digest keyed_digest_of(std::string_view bytes, const Digest &secret);

/// Compares in constant time, as keyed digests must be.
bool securely_equal(const Digest &a, const Digest &b);

} // namespace kweld

template <> struct std::hash<kweld::Digest> {
  std::size_t operator()(const kweld::Digest &digest) const noexcept {
    std::size_t prefix = 0;
    std::memcpy(&prefix, digest.bytes.data(), sizeof prefix);
    return prefix;
  }
};
