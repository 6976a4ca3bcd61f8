#pragma once

#include "runtime/level_zero/signal.h"

namespace kweld::level_zero {

/// Level Zero has no callbacks, so one thread polls for as long as any is pending.
void call_when_complete(SignalPtr signal, CompletionCallback callback);

} // namespace kweld::level_zero
