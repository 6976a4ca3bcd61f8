#include "jit/targets/spirv/target.h"

namespace kweld::targets::intel_cpu {
namespace {

class IntelCpuTarget final : public jit::SpirvTarget {
public:
  using SpirvTarget::SpirvTarget;

private:
  Result<DeviceCode> write_natively(llvm::Module &module) const override {
    jit::spell_out_extremes(module);
    return SpirvTarget::write_natively(module);
  }
};

} // namespace

std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<IntelCpuTarget>(device);
}

} // namespace kweld::targets::intel_cpu
