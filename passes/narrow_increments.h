#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// `i += get_global_size(0)` on an `int` widens, adds and truncates. This adds in the narrow type
/// instead, so that ScalarEvolution sees a recurrence.
struct NarrowIncrementsPass : llvm::PassInfoMixin<NarrowIncrementsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
