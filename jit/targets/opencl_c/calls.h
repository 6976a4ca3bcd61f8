#pragma once

#include "jit/targets/opencl_c/spelling.h"

#include <llvm/IR/Instructions.h>

namespace kweld::jit::opencl_c {

/// A built-in by its own name, with the argument types that select the same overload.
std::string expression_for(const llvm::CallInst &call, Spelling &spelling);

} // namespace kweld::jit::opencl_c
