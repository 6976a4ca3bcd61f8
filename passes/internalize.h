#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Moves a dead memory into private or local memory, one window for each work-item or group.
/// `!kweld.internalize` holds, with SIZE a number for `private` and a formula for `local`:
///   private|local MEMORY SIZE ORIGIN SCALE_X SCALE_Y SCALE_Z   the window starts at that offset
///   private|local MEMORY SIZE                                  offsets are taken modulo SIZE
struct InternalizePass : llvm::PassInfoMixin<InternalizePass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
