#pragma once

#include "support/result.h"

#include <string>
#include <vector>

namespace kweld {

/// Starts a program in a process group of its own, and returns its process id. It is no child of
/// this process: wait() neither sees it nor waits for it, and no SIGCHLD is sent. Both descriptors
/// must be above the standard ones; `output` becomes its standard output and error.
Result<int> spawn_detached(const std::vector<std::string> &command, int input, int output);

} // namespace kweld
