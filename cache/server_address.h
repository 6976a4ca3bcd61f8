#pragma once

#include "support/result.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace kweld::cache {

struct ServerAddress {
  bool tls = false;
  std::string user;
  std::string password;
  std::string host;
  std::uint16_t port = 6379;
  std::uint32_t database = 0;

  /// The URL without its user and password, fit for any output.
  std::string printable() const;
};

/// Its errors quote nothing of the URL, in which a password could be anywhere.
Result<ServerAddress> parse_server_address(std::string_view url);

} // namespace kweld::cache
