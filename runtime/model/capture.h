#pragma once

#include "runtime/model/protocol.h"

#include <string_view>

namespace kweld {

/// A request that the compiler did not survive, for `kweld replay`.
struct Capture {
  Digest compiler;
  /// What became of the compiler.
  std::string failure;
  protocol::Message request;
};

std::string encode_capture(const Capture &capture);
Result<Capture> decode_capture(std::string_view bytes);

} // namespace kweld
