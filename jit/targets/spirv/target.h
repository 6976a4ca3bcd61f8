#pragma once

#include "jit/targets/target.h"

namespace kweld::jit {

/// Serves every device that no other target claims.
class SpirvTarget : public Target {
public:
  using Target::Target;
  [[nodiscard]] bool provides_natively(const llvm::Function &declaration) const override;

protected:
  Result<DeviceCode> write_natively(llvm::Module &module) const override;
};

/// The translator turns `max` into `fmax`, but on x86, drivers' own treats NaNs and zeros as the
/// processor does. So too `min`.
void spell_out_extremes(llvm::Module &module);

} // namespace kweld::jit
