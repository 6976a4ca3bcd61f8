#pragma once

#include "support/result.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Module.h>

namespace kweld::jit {

/// Rewrites what LLVM's optimizer makes and SPIR-V, its translator, OpenCL C or the drivers do not
/// take.
Result<> legalize(llvm::Module &module, bool keep_wrap_flags);

/// Whether it is an integer of another width than 1, 8, 16, 32 or 64 bits.
bool is_odd_integer(const llvm::Type &type);

/// Computes them in 64-bit words instead. The blocks must stand after their dominators.
Result<> replace_odd_integers(llvm::Function &function);

} // namespace kweld::jit
