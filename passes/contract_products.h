#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Contracts products into sums across statements, as NVIDIA's compiler would, and then forbids any
/// more. That compiler does so last of all, so run this once the kernel's loops are unrolled.
struct ContractProductsPass : llvm::PassInfoMixin<ContractProductsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
  static void contract(llvm::Function &function);
};

} // namespace kweld::passes
