#pragma once

#include "runtime/execute/queue.h"
#include "runtime/frontends/ops/gemm.h"

// What the outside libraries share: they run beside the engine, on the driver's own objects.

namespace kweld::ops {

/// Null if the library or the function is missing. The library stays loaded.
void *load_function(const char *library, const char *name);

/// Of the memory that the array has on the call's device, or will get there.
MemoryKind memory_kind_of(const Array &array);

/// The objections that hold for any library: to the type, the shape, and breaking into a fusion.
const char *library_objection(const Product &product);

/// The memories of c, a and b.
using ProductMemories = std::array<std::shared_ptr<Allocation>, 3>;

/// Issues what the queue holds back, brings the operands to the device, and calls `run` to put
/// the product behind all that on the driver's queue. A fusion in progress goes on afterwards.
event run_in_library(const Product &product,
                     const std::function<void(Queue &, const ProductMemories &)> &run);

} // namespace kweld::ops
