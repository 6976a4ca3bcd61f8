#pragma once

#include "cache/server_address.h"
#include "support/result.h"

#include <chrono>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kweld::cache {

using Deadline = std::chrono::steady_clock::time_point;
using Words = std::initializer_list<std::string_view>;
/// Absent for the server's nil.
using Reply = std::optional<std::string>;

/// A connection to Valkey or Redis, for one thread at a time.
class Connection {
public:
  Connection() = default;
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  virtual ~Connection() = default;

  /// A command that the server refuses is `unsupported`. After any other error the connection is
  /// of no more use.
  virtual Result<Reply> call(Words command, Deadline deadline) = 0;
};

using Connect = Result<std::unique_ptr<Connection>>(const ServerAddress &address,
                                                    const std::string &ca_file, Deadline deadline);

/// hiredis and OpenSSL live in a module of their own, so that only programs with a shared store
/// load them. It exports one pointer to a `Connect`, whose name changes whenever this file does.
inline constexpr const char *connect_symbol = "kweld_valkey_connect_1";

/// Finds the module beside the running code, and keeps it loaded for good.
Result<Connect *> load_valkey_module();

} // namespace kweld::cache
