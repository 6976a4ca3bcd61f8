#include "jit/targets/target.h"
#include "jit/targets/nvidia/builtins.h"
#include "jit/targets/nvidia/ptx.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::targets::nvidia {
namespace {

/// docs/arithmetic.md lists them, with how far each differs.
constexpr llvm::StringLiteral inexact_for_float =
    "acos acosh acospi asin asinpi atan atanpi cospi sinpi erf pow pown powr half_powr";
constexpr llvm::StringLiteral inexact_for_double = "sin cos sincos sinh hypot smoothstep";
constexpr llvm::StringLiteral inexact_for_any_type =
    "erfc tgamma rootn tanpi length distance normalize fast_length fast_distance fast_normalize "
    "remquo lgamma_r";

class NvidiaTarget final : public jit::Target {
public:
  explicit NvidiaTarget(const Device &served) : Target(served) {
    // The specification says 1.2, but it starts from its newest version.
    dialect.language_version = device.opencl_version >= 300 ? 300 : 120;
    dialect.ignored_options = "-cl-mad-enable";
    dialect.own_macros = "__NV __nv __CUDA __PTX";
  }

  /// Its compiler contracts across statements, and Clang only within one. FP_CONTRACT OFF
  /// protects products there, but not the last step of a division.
  void allow_contraction(llvm::Module &module, bool of_products) const override {
    for (llvm::Function &function : module)
      for (llvm::Instruction &instruction : llvm::instructions(function))
        if (llvm::isa<llvm::BinaryOperator>(instruction) &&
            instruction.getType()->isFPOrFPVectorTy())
          instruction.setHasAllowContract(of_products ||
                                          instruction.getOpcode() != llvm::Instruction::FMul);
  }

  [[nodiscard]] passes::Arithmetic arithmetic() const override {
    return {device.contracts_multiply_add, true};
  }

  [[nodiscard]] bool is_inexact(const passes::BuiltinName &builtin) const override {
    const auto is_in = [&](llvm::StringRef list) {
      return llvm::is_contained(llvm::split(list, ' '), builtin.name);
    };
    return is_in(inexact_for_any_type) || (builtin.type == 'f' && is_in(inexact_for_float)) ||
           (builtin.type == 'd' && is_in(inexact_for_double)) ||
           (builtin.type == 'l' && builtin.name == "mad_sat");
  }

  [[nodiscard]] bool provides_natively(const llvm::Function &declaration) const override {
    return jit::can_lower_for_ptx(declaration);
  }

private:
  Result<DeviceCode> write_natively(llvm::Module &module) const override {
    return jit::emit_ptx(module, *this);
  }

  std::string prepare_source(llvm::Module &module) const override {
    return jit::pin_sums_for_source(module);
  }
};

} // namespace

std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<NvidiaTarget>(device);
}

} // namespace kweld::targets::nvidia
