#pragma once

#include "jit/analyse/graph.h"
#include "jit/input/kernels.h"

namespace kweld::jit {

/// Makes a node of each launch, in its simplest form and with its accesses summarized.
Graph analyse(Kernels kernels, Context &context);

} // namespace kweld::jit
