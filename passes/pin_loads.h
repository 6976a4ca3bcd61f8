#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Rather than keep a value over a barrier, PoCL may compute it again afterwards, loads included,
/// and does not ask whether their memory has changed. This makes such loads volatile, which it
/// leaves in place. Run it on a finished kernel.
struct PinLoadsPass : llvm::PassInfoMixin<PinLoadsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
