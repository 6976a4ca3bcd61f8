#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Makes the work-item functions answer for the stage's own launch. `!kweld.range` holds:
///   range DIMENSIONS GLOBAL_AT OFFSET_AT LOCAL_AT
/// Questions about groups stay as they are when the launch gave no work-group size.
struct BindRangePass : llvm::PassInfoMixin<BindRangePass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
