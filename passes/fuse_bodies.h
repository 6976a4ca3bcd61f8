#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Fills an empty stage with other stages, one after another. `!kweld.body` holds:
///   run STAGE | reshape STAGE WIDTH HEIGHT COUNT OWN_WIDTH OWN_HEIGHT | barrier |
///   within X Y Z | end
/// `reshape` runs the stage on the item that has the same number. What stands between `within` and
/// its `end` runs only for items inside those extents.
struct FuseBodiesPass : llvm::PassInfoMixin<FuseBodiesPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
