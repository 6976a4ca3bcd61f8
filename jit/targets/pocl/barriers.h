#pragma once

#include "jit/targets/target.h"

namespace kweld::jit {

// The valid kernels with barriers that PoCL miscompiles, or takes minutes over.

Hazards find_barrier_hazards(llvm::Function &stage, bool has_barrier,
                             llvm::FunctionAnalysisManager &analyses);
std::optional<Objection> check_barriers(llvm::ArrayRef<Hazards> stages, bool adds_barrier,
                                        bool in_groups);

} // namespace kweld::jit
