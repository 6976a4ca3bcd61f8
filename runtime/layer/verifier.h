#pragma once

#include "runtime/engine/observer.h"
#include "runtime/layer/report.h"

namespace kweld::layer {

/// Runs a batch's plan fused and unfused, each on its own copies of the batch's memory, and
/// compares all that the program could still read. It waits for the device.
Verification verify(Context &context, const Dispatch &dispatch, std::uint64_t ulps);

} // namespace kweld::layer
