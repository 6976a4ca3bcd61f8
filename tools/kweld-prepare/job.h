#pragma once

#include "runtime/model/protocol.h"

namespace kweld::preparer {

/// Answers a request to inspect or to fuse, through the stores. For a plan, it also has the
/// device's driver build the fused kernels, and stores their binaries.
protocol::Message do_job(const protocol::Message &request);

} // namespace kweld::preparer
