#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Turns vector and half loads and stores into plain ones, and integer minima into intrinsics, so
/// that LLVM can see them. Drops claims about aliasing, which hold only within one kernel.
struct LowerBuiltinsPass : llvm::PassInfoMixin<LowerBuiltinsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
