#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Writes each address that depends only on the item from its summary, so that stages which reach
/// the same bytes by different arithmetic have the same code for it. The summary is then stale.
void canonicalize_addresses(Stage &stage, StageContext &context);

} // namespace kweld::passes
