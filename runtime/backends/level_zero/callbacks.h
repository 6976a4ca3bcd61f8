#pragma once

#include "runtime/execute/backend.h"

namespace kweld::level_zero {

/// Level Zero has no callbacks, so one thread polls for as long as any is pending.
void call_when_complete(DriverEventPtr event, CompletionCallback callback);

} // namespace kweld::level_zero
