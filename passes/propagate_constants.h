#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Replaces values and formulas that are fixed by their bits. `!kweld.constants` holds:
///   bytes AT {BYTE} | formula FORMULA NUMBER
struct PropagateConstantsPass : llvm::PassInfoMixin<PropagateConstantsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
