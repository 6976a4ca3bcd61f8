#pragma once

// What happens to the layer when its process exits or forks.

namespace kweld::layer {

void begin_lifetime();
/// It calls no driver, since that may be half torn down.
void end_lifetime();

/// Has our threads stopped before the driver's exit handlers tear down what they use.
void watch_for_exit();

} // namespace kweld::layer
