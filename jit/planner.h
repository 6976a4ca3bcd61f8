#pragma once

#include "runtime/model/plan.h"
#include "support/result.h"

namespace kweld::jit {

/// The whole compiler: from a request and its programs to a plan.
Result<Plan> make_plan(const FusionJob &job);

} // namespace kweld::jit
