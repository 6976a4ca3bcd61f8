#pragma once

#include "jit/targets/target.h"
#include "runtime/model/device.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

// The valid kernels with barriers that PoCL miscompiles, or takes minutes over.

Hazards find_barrier_hazards(llvm::Function &stage, bool has_barrier,
                             llvm::FunctionAnalysisManager &analyses);
std::optional<Objection> check_barriers(llvm::ArrayRef<Hazards> stages, bool adds_barrier,
                                        bool in_groups);

/// Replaces the calls that PoCL would compute otherwise from SPIR-V than from source, or wrongly.
void lower_builtins_for_pocl(llvm::Module &module, const Device &device);

} // namespace kweld::jit
