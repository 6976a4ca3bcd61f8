#include "jit/targets/target.h"
#include "jit/targets/nvidia/builtins.h"
#include "jit/targets/nvidia/ptx.h"

namespace kweld::targets::nvidia {
namespace {

/// docs/arithmetic.md lists them, with how far each differs.
constexpr llvm::StringLiteral inexact_for_float =
    "acos acosh acospi asin asinpi atan atanpi cospi sinpi erf pow pown powr half_powr";
constexpr llvm::StringLiteral inexact_for_double = "sin cos sincos sinh hypot smoothstep";
constexpr llvm::StringLiteral inexact_for_any_type =
    "erfc tgamma rootn tanpi length distance normalize fast_length fast_distance fast_normalize "
    "remquo lgamma_r";

constexpr const char *from_source_flag = "kweld.from-source";

bool differs_in_ptx(const passes::BuiltinName &builtin) {
  const auto is_in = [&](llvm::StringRef list) {
    return llvm::is_contained(llvm::split(list, ' '), builtin.name);
  };
  return is_in(inexact_for_any_type) || (builtin.type == 'f' && is_in(inexact_for_float)) ||
         (builtin.type == 'd' && is_in(inexact_for_double)) ||
         (builtin.type == 'l' && builtin.name == "mad_sat");
}

bool is_constant(const llvm::Value *value, unsigned depth) {
  const auto *step = llvm::dyn_cast<llvm::Instruction>(value);
  if (!step)
    return llvm::isa<llvm::Constant>(value);
  const auto *call = llvm::dyn_cast<llvm::CallInst>(step);
  return depth > 0 && !step->mayReadFromMemory() && !llvm::isa<llvm::PHINode>(step) &&
         !(call && (passes::symbol_of(call) || passes::effects_of(*call).asks_range)) &&
         llvm::all_of(step->operand_values(),
                      [&](const llvm::Value *each) { return is_constant(each, depth - 1); });
}

/// The driver works out a math function of constants itself, with other roundings than at run time.
bool may_be_folded(const llvm::Function &declaration, const passes::BuiltinName &builtin) {
  constexpr llvm::StringLiteral exact =
      "fabs fmin fmax min max clamp floor ceil rint round trunc copysign fma mad";
  return (builtin.type == 'f' || builtin.type == 'd') && !builtin.name.starts_with("convert_") &&
         !builtin.name.starts_with("__kweld") &&
         !llvm::is_contained(llvm::split(exact, ' '), builtin.name) &&
         llvm::any_of(declaration.users(),
                      [](const llvm::User *call) { return is_constant(call, 6); });
}

class NvidiaTarget final : public jit::Target {
public:
  explicit NvidiaTarget(const Device &served) : Target(served) {
    // The specification says 1.2, but it starts from its newest version.
    dialect.language_version = device.opencl_version >= 300 ? 300 : 120;
    dialect.ignored_options = "-cl-mad-enable";
    dialect.own_macros = "__NV __nv __CUDA __PTX";
    ordering = jit::DeviceOrdering::own_builtins;
  }

  void allow_contraction(llvm::Module &module, bool of_products) const override {
    jit::mark_contractions(module, of_products);
    module.setModuleFlag(llvm::Module::Max, from_source_flag, 1);
  }

  [[nodiscard]] passes::Arithmetic arithmetic() const override {
    return {device.contracts_multiply_add, true};
  }

  [[nodiscard]] bool is_inexact(const passes::BuiltinName &builtin) const override {
    return device.chosen_format == CodeFormat::ptx && differs_in_ptx(builtin);
  }

private:
  [[nodiscard]] bool needs_source(const llvm::Function &declaration) const override {
    if (device.chosen_format)
      return false;
    // The driver has no bits of its own for SPIR-V, whose unfused kernels are our PTX too.
    const auto builtin = passes::demangle_builtin(declaration.getName());
    return declaration.getName().contains("image") || declaration.getName().contains("sampler") ||
           (builtin && (differs_in_ptx(*builtin) || may_be_folded(declaration, *builtin)) &&
            declaration.getParent()->getModuleFlag(from_source_flag));
  }

  [[nodiscard]] bool provides_natively(const llvm::Function &declaration) const override {
    return jit::can_lower_for_ptx(declaration);
  }

  Result<DeviceCode> write_natively(llvm::Module &module) const override {
    return jit::emit_ptx(module, *this);
  }

  std::string prepare_source(llvm::Module &module) const override {
    return jit::pin_for_source(module);
  }
};

} // namespace

std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<NvidiaTarget>(device);
}

} // namespace kweld::targets::nvidia
