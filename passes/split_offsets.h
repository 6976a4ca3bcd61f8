#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Moves constant offsets out of masks and shifts, as in `(x | 4) & m` to `(x & m) + 4`. Addresses
/// that differ by a constant then have one base, so that their accesses can merge into a vector.
struct SplitOffsetsPass : llvm::PassInfoMixin<SplitOffsetsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
};

} // namespace kweld::passes
