#pragma once

#include "passes/passes.h"

#include <optional>
#include <string>

// A driver chooses its roundings after it has optimized a kernel, and kweld before. These find the
// choices that may differ for that reason, by optimizing a copy.

namespace kweld::passes {

/// Marks the values that `pin_arithmetic` and `contract_products` take to vary, and would round
/// otherwise if they did not: factors, and conditions that lead a product to a sum. False if none.
bool watch_folding(llvm::Function &copy, Arithmetic arithmetic);

/// Once the copy is optimized: the source line of a mark whose values may be constants after all.
std::optional<std::string> folded_in(llvm::Function &copy);

} // namespace kweld::passes
