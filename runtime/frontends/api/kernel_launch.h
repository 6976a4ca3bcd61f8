#pragma once

#include "runtime/frontends/api/command.h"

namespace kweld::detail {

/// Fills in `work.launch`, but for its buffers' memory, and checks the types of its arguments.
/// It may build the program, so it is called with no lock held.
void prepare_kernel(command &work, Stream &stream);

/// Adds the memory of the buffers, which are on the device by now, and checks the whole launch.
/// False if it has no work-items.
bool complete_kernel(command &work, const Device &device);

} // namespace kweld::detail
