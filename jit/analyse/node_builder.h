#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// What a function may touch.
Footprint footprint_of(llvm::Function &function, const Request &request);

/// Brings a bound kernel into its simplest form: without its work-groups if it can do without, and
/// with its loop over items and its test of the range made part of the range.
void simplify(Node &node, Context &context, Proof &proof);

/// Summarizes a node whose code has changed. Its code is then final.
void finish_node(Node &node, Context &context, Proof &proof);

} // namespace kweld::jit
