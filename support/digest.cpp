#include "support/digest.h"

#include <sodium/crypto_generichash_blake2b.h>
#include <sodium/crypto_verify_32.h>
#include <sodium/utils.h>

namespace kweld {
namespace {

// BLAKE2b needs no sodium_init(), which would open the random device in the host program.
Digest blake2b(std::string_view bytes, const std::uint8_t *key, std::size_t key_size) {
  Digest digest;
  crypto_generichash_blake2b(digest.bytes.data(), digest.bytes.size(),
                             reinterpret_cast<const std::uint8_t *>(bytes.data()), bytes.size(),
                             key, key_size);
  return digest;
}

} // namespace

std::string Digest::hex() const {
  std::string text(2 * bytes.size(), '0');
  sodium_bin2hex(text.data(), text.size() + 1, bytes.data(), bytes.size());
  return text;
}

std::optional<Digest> Digest::from_hex(std::string_view text) {
  Digest digest;
  if (text.size() != 2 * digest.bytes.size() ||
      sodium_hex2bin(digest.bytes.data(), digest.bytes.size(), text.data(), text.size(), nullptr,
                     nullptr, nullptr) != 0)
    return std::nullopt;
  return digest;
}

Digest digest_of(std::string_view bytes) { return blake2b(bytes, nullptr, 0); }

Digest keyed_digest_of(std::string_view bytes, const Digest &secret) {
  return blake2b(bytes, secret.bytes.data(), secret.bytes.size());
}

bool securely_equal(const Digest &a, const Digest &b) {
  return crypto_verify_32(a.bytes.data(), b.bytes.data()) == 0;
}

} // namespace kweld
