#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Gathers each block's loads of global memory behind its first, past the stores that they cannot
/// meet. A GPU thread that runs several items then waits for memory once: its driver cannot see
/// that two buffers are distinct, and would keep one item's loads behind the stores of the last.
struct HoistLoadsPass : llvm::PassInfoMixin<HoistLoadsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
