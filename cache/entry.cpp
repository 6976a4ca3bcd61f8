#include "cache/entry.h"

#include "support/bytes.h"

namespace kweld::cache {
namespace {

constexpr std::string_view entry_magic = "kweldent";

bool take_text(std::string_view &bytes, std::string &text) {
  if (bytes.size() < sizeof(std::uint64_t))
    return false;
  const auto size = take_number<std::uint64_t>(bytes);
  text = take_bytes(bytes, size);
  return text.size() == size;
}

} // namespace

std::string seal(const Entry &entry) {
  std::string bytes(entry_magic);
  append_number(bytes, entry_version);
  bytes += entry.key.view();
  bytes += entry.compiler.view();
  for (const std::string *text : {&entry.kind, &entry.label, &entry.payload}) {
    append_number<std::uint64_t>(bytes, text->size());
    bytes += *text;
  }
  bytes += digest_of(bytes).view();
  return bytes;
}

Result<Entry> unseal(std::string_view bytes) {
  if (!bytes.starts_with(entry_magic) || bytes.size() < entry_magic.size() + sizeof(Digest))
    return fail(ErrorKind::damaged, "it is not a kweld cache entry");
  std::string_view body = take_bytes(bytes, bytes.size() - sizeof(Digest));
  if (digest_of(body).view() != bytes)
    return fail(ErrorKind::damaged, "its checksum is wrong");

  body.remove_prefix(entry_magic.size());
  if (const auto version = take_number<std::uint32_t>(body); version != entry_version)
    return fail(ErrorKind::unsupported,
                "its format, " + std::to_string(version) + ", needs a later release of kweld");

  Entry entry{.key = take_digest(body), .compiler = take_digest(body)};
  if (!take_text(body, entry.kind) || !take_text(body, entry.label) ||
      !take_text(body, entry.payload) || !body.empty())
    return fail(ErrorKind::damaged, "its fields do not add up to its size");
  return entry;
}

Result<Entry> unseal(std::string_view bytes, const Digest &key) {
  Result<Entry> entry = unseal(bytes);
  if (entry && entry->key != key)
    return fail(ErrorKind::damaged, "it belongs under another key");
  return entry;
}

} // namespace kweld::cache
