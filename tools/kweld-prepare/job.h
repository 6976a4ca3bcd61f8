#pragma once

#include "runtime/model/protocol.h"

namespace kweld::preparer {

/// Whether a job competes with the program for the processor.
enum class Priority : std::uint8_t { idle, normal_if_promising, normal };

/// Answers a request to inspect or to fuse, through the stores. For a plan, it also has the
/// device's driver build the fused kernels, and stores their binaries.
protocol::Message do_job(const protocol::Message &request, Priority priority);

} // namespace kweld::preparer
