#pragma once

#include "jit/targets/opencl_c/spelling.h"

#include <llvm/IR/Instructions.h>

namespace kweld::jit::opencl_c {

/// What does the instruction's work, and declares its result. Not for a phi, a variable or a
/// terminator.
std::string statement_for(const llvm::Instruction &instruction, Spelling &spelling);

} // namespace kweld::jit::opencl_c
