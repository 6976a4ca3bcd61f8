#pragma once

#include <llvm/IR/Function.h>

namespace kweld::jit {

/// To LLVM, `i1` is a number too, which is 0 or -1 where it has a sign. To SPIR-V and PTX it is a
/// truth value only. This does all but logic on it in a wider type.
void widen_boolean_arithmetic(llvm::Function &function);

} // namespace kweld::jit
