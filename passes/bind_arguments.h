#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Replaces a kernel's parameters by the memories and values of one launch, and gives it local
/// variables of its own. `!kweld.arguments` has one directive for each parameter:
///   memory MEMORY OFFSET_AT | null | local SIZE_FORMULA TAG | value AT {FIELD MEMORY OFFSET_AT}
struct BindArgumentsPass : llvm::PassInfoMixin<BindArgumentsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
