#include "cache/server_address.h"

#include "support/bytes.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace kweld::cache {
namespace {

tl::unexpected<Error> bad_url(const std::string &problem) {
  return fail(ErrorKind::invalid_argument,
              "KWELD_CACHE_URL " + problem +
                  "; write redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}

template <class T> bool parse_whole(std::string_view text, T &number, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

bool skip_prefix(std::string_view &text, std::string_view prefix) {
  const bool present = text.starts_with(prefix);
  if (present)
    text.remove_prefix(prefix.size());
  return present;
}

Result<std::string> percent_decoded(std::string_view text) {
  std::string decoded(take_bytes(text, text.find('%')));
  while (skip_prefix(text, "%")) {
    std::uint8_t byte = 0;
    if (text.size() < 2 || !parse_whole(take_bytes(text, 2), byte, 16))
      return bad_url("has a percent sign that is not written %25");
    decoded += static_cast<char>(byte);
    decoded += take_bytes(text, text.find('%'));
  }
  return decoded;
}

/// A lone word is a password, as it is for valkey-cli.
Result<> parse_credentials(std::string_view text, ServerAddress &address) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    KWELD_ASSIGN(address.user, percent_decoded(text.substr(0, colon)));
    text.remove_prefix(colon + 1);
  }
  KWELD_ASSIGN(address.password, percent_decoded(text));
  return {};
}

bool take_host(std::string_view &text, std::string &host) {
  const bool bracketed = skip_prefix(text, "[");
  host = take_bytes(text, text.find_first_of(bracketed ? "]" : ":/"));
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '.' || c == '-' || c == '_' || c == ':';
  };
  return (!bracketed || skip_prefix(text, "]")) && !host.empty() &&
         std::ranges::all_of(host, is_allowed);
}

} // namespace

std::string ServerAddress::printable() const {
  const bool bracketed = host.find(':') != std::string::npos;
  return (tls ? "rediss://" : "redis://") + (bracketed ? "[" + host + "]" : host) + ":" +
         std::to_string(port) + (database != 0 ? "/" + std::to_string(database) : "");
}

Result<ServerAddress> parse_server_address(std::string_view url) {
  ServerAddress address{.tls = skip_prefix(url, "rediss://")};
  if (!address.tls && !skip_prefix(url, "redis://"))
    return bad_url("has an unknown scheme");
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    KWELD_TRY(parse_credentials(url.substr(0, at), address));
    url.remove_prefix(at + 1);
  }
  if (!take_host(url, address.host))
    return bad_url("has no valid host");
  if (skip_prefix(url, ":") &&
      (!parse_whole(take_bytes(url, url.find('/')), address.port) || address.port == 0))
    return bad_url("has no valid port");
  const bool has_path = skip_prefix(url, "/");
  if (!url.empty() && (!has_path || !parse_whole(url, address.database)))
    return bad_url("has no valid database number");
  return address;
}

} // namespace kweld::cache
