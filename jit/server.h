#pragma once

#include "runtime/model/protocol.h"

namespace kweld::jit {

/// The answer to one request, or its failure.
protocol::Message respond_to(const protocol::Message &request);

/// Answers requests until the socket is closed, or none has come for `patience`.
void serve(int socket, std::chrono::seconds patience);

} // namespace kweld::jit
