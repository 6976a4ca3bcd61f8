#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Spells out the roundings that the device's own compiler would choose for one kernel, so that
/// they survive fusing: which expressions become one `llvm.fma`, and which
/// divisions and roots are approximate. An `llvm.fmuladd` stays where only the driver can
/// tell whether its factors are constants. Run it after inlining and SROA, before all else.
class PinArithmeticPass : public llvm::PassInfoMixin<PinArithmeticPass> {
public:
  PinArithmeticPass(bool contracts, bool approximates)
      : contracts_(contracts), approximates_(approximates) {}

  llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &) const;
  void pin(llvm::Function &function) const;

private:
  bool contracts_;
  bool approximates_;
};

} // namespace kweld::passes
