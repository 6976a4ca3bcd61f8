#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Replaces a load by the value that the same work-item last stored at or loaded from its address,
/// however far back: GVN gives up after a hundred instructions.
struct ForwardStoresPass : llvm::PassInfoMixin<ForwardStoresPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
