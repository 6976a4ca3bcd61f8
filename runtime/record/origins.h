#pragma once

#include "runtime/model/program.h"

#include <optional>

// Libraries keep the driver's binaries and load them in later runs, when we would see no source.

namespace kweld::record {

/// Keeps, in the disk store, what the binary of that digest was built from.
void remember_origin(const Digest &binary, const Program &program);
std::optional<Program> recall_origin(const Digest &binary);

} // namespace kweld::record
