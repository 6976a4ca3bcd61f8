#include "jit/targets/spirv/target.h"
#include "passes/arithmetic.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kweld::targets::rusticl {
namespace {

/// Mesa's own compiler makes `mad` of a product and a sum, which each of its devices rounds in its
/// own way. A program's call of `fma` is a built-in, so the intrinsic stands only for these.
class RusticlTarget final : public jit::SpirvTarget {
public:
  using SpirvTarget::SpirvTarget;

  [[nodiscard]] passes::Arithmetic arithmetic() const override {
    return {.delegates = writes_source()};
  }

private:
  Result<DeviceCode> write_natively(llvm::Module &module) const override {
    for (llvm::Function &function : module)
      if (!function.isDeclaration())
        passes::rewrite_arithmetic(function, as_mad);
    return SpirvTarget::write_natively(module);
  }

  static llvm::Value *as_mad(llvm::Instruction &instruction, llvm::IRBuilder<> &builder) {
    auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (!call || !llvm::is_contained({llvm::Intrinsic::fma, llvm::Intrinsic::fmuladd},
                                     call->getIntrinsicID()))
      return nullptr;
    return passes::call_on_floats(builder, "mad", llvm::SmallVector<llvm::Value *>(call->args()));
  }
};

} // namespace

std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<RusticlTarget>(device);
}

} // namespace kweld::targets::rusticl
