#pragma once

#include "support/result.h"

#include <llvm/IR/Function.h>

namespace kweld::jit {

/// Whether it is an integer of another width than 1, 8, 16, 32 or 64 bits.
bool is_odd_integer(const llvm::Type &type);

/// Computes them in 64-bit words instead. The blocks must stand after their dominators.
Result<> replace_odd_integers(llvm::Function &function);

} // namespace kweld::jit
