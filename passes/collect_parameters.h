#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

inline constexpr llvm::StringLiteral fused_kernel_name = "kweld_fused";
/// A function attribute: the kernel is never launched with a global offset.
inline constexpr llvm::StringLiteral no_offset_attribute = "kweld.no-offset";

/// Turns the stage that has `!kweld.kernel` into a kernel, with one parameter for each distinct
/// memory, value and formula that it still uses: identical ones merge, and dead ones go.
/// `!kweld.parameters` then lists them:
///   memory MEMORY IS_WRITTEN | value AT BYTES | formula FORMULA | scratch FORMULA
struct CollectParametersPass : llvm::PassInfoMixin<CollectParametersPass> {
  static llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses);
};

} // namespace kweld::passes
