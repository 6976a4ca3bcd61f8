#pragma once

#include "tools/kweld/command.h"

namespace kweld::cli {

// Each is defined in NAME_command.cpp, and called from main().

} // namespace kweld::cli
