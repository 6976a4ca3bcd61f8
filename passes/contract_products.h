#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Contracts products into sums across statements, as NVIDIA's compiler would, and then forbids any
/// more. That compiler does so last of all, so run this once the kernel's loops are unrolled.
struct ContractProductsPass : llvm::PassInfoMixin<ContractProductsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
  static void contract(llvm::Function &function);
};

/// Asks for a loop to be unrolled in full where a product would then meet a sum of another
/// iteration. NVIDIA's compiler unrolls far longer loops than LLVM does by default.
struct ExposeProductsPass : llvm::PassInfoMixin<ExposeProductsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
