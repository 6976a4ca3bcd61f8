#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// In OpenCL, an integer division by zero and a conversion of a float that no integer holds yield
/// some value, and the kernel goes on. To LLVM they cannot happen: it would drop another kernel's
/// test of the divisor, or the stores that follow once it learns the operand. This flips such
/// operands' bits by a zero that only the host knows, which hides them from the driver too.
/// `!kweld.hidden` holds:
///   zero FORMULA
///   merges         also hide what `copysign` and its like yield. For AVX-512, LLVM 19 miscompiles
///                  a choice between such a merge of two values' bits and one of the two.
struct HideOperandsPass : llvm::PassInfoMixin<HideOperandsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
