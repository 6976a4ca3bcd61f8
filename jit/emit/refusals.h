#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// Each once, leaving out the cuts between launches that came together after all.
std::vector<Refusal> standing_refusals(const Plan &plan, std::vector<Refusal> refusals);

} // namespace kweld::jit
