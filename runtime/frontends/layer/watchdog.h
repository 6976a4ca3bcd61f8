#pragma once

namespace kweld::layer {

/// Has a thread tick the queues for as long as any holds launches back, so that a program which
/// never flushes still makes progress. Call it with the layer locked.
void wake_watchdog();

/// Ends that thread for good. Call it with the layer unlocked.
void stop_watchdog();

} // namespace kweld::layer
