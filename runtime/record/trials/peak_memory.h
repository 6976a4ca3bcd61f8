#pragma once

#include "runtime/execute/observer.h"

namespace kweld::record {

/// Whether the plan would keep clearly more of the batch's temporaries alive at once than its
/// launches do. Drivers give a buffer its memory at its first use, except those that are `filled`
/// when they are made, and so live from the start of a batch that is held back.
bool raises_peak_memory(const Dispatch &dispatch, std::span<const Memory *const> filled);

} // namespace kweld::record
