#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Cuts each loop over a group's items into ranges in which the tests of its counter are decided,
/// so that the few items that load a halo do not keep the rest from running in vectors.
void split_loops(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace kweld::passes
