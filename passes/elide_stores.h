#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Drops each store that no later load can see, from memories that nobody reads after the kernel.
/// `!kweld.dead` holds, and keeps:  dead {MEMORY}
struct ElideStoresPass : llvm::PassInfoMixin<ElideStoresPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
