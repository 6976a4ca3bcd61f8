#pragma once

#include "runtime/model/protocol.h"

namespace kweld::preparer {

/// Whether a job competes with the program for the processor.
enum class Priority : std::uint8_t { idle, normal_if_promising, normal };

/// Gives the answer, or the failure. Only what it starts afterwards shares this thread's priority.
protocol::Message do_job(const protocol::Message &request, Priority priority);

} // namespace kweld::preparer
