#pragma once

#include "runtime/model/program.h"

#include <optional>
#include <string_view>

// Libraries keep the driver's binaries and load them in later runs, when we would see no source.

namespace kweld::layer {

/// Keeps, in the disk store, what a binary was built from.
void remember_origin(std::string_view binary, const Program &program);
std::optional<Program> recall_origin(std::string_view binary);

} // namespace kweld::layer
