#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Fills an empty stage with other stages, one after another. `!kweld.body` holds:
///   run STAGE
///   reshape STAGE WIDTH HEIGHT COUNT OWN_WIDTH OWN_HEIGHT   runs it on the item with the same
///   number within X Y Z ... end                                    only for items inside these
///   extents barrier
struct FuseBodiesPass : llvm::PassInfoMixin<FuseBodiesPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
