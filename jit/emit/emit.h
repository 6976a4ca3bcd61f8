#pragma once

#include "jit/schedule/schedule.h"

namespace kweld::jit {

/// Has the target compile the kernel of these launches.
tl::expected<FusedKernel, Cut> emit(ScheduledKernel scheduled, const Launches &launches,
                                    const Graph &graph, const Target &target);

} // namespace kweld::jit
