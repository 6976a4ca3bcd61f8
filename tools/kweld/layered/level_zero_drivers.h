#pragma once

#include "tools/kweld/layered/child.h"

namespace kweld::cli {

/// The variables that put the Level Zero proxy in the place of the program's first driver. There
/// are none if it has no driver for a GPU.
Result<Variables> load_proxy(const std::string &program, const Scratch &scratch);

} // namespace kweld::cli
