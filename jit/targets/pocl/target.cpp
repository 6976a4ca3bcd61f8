#include "jit/targets/spirv/target.h"
#include "jit/targets/pocl/macros.h"
#include "jit/targets/pocl/quirks.h"
#include "passes/builtin_table.h"

#include <llvm/Support/FormatVariadic.h>

namespace kweld::targets::pocl {
namespace {

class PoclTarget final : public jit::SpirvTarget {
public:
  explicit PoclTarget(const Device &served) : SpirvTarget(served) {
    // The specification says 1.2, but it starts from its newest version.
    if (device.opencl_version >= 300)
      dialect.language_version = std::min(device.opencl_version, 310U);
    dialect.ignored_options = "-cl-mad-enable";
    dialect.own_macros = jit::pocl_macros;
  }

  /// A macro that stands for its own name is defined, and changes nothing else.
  [[nodiscard]] std::string definitions() const override {
    std::string text = "#ifndef inline\n#define inline inline\n#endif\n#define INTTYPE int\n";
    passes::for_each_name(jit::pocl_renamed_functions, [&](const std::string &name) {
      text += "#define " + name + " " + name + "\n";
    });
    return text;
  }

  [[nodiscard]] passes::Arithmetic arithmetic() const override {
    return {.contracts = device.contracts_multiply_add};
  }

  [[nodiscard]] std::vector<passes::Directive> operands_to_hide() const override {
    return {{"merges", {}}};
  }
  jit::Hazards hazards_of(llvm::Function &stage, bool has_barrier,
                          llvm::FunctionAnalysisManager &analyses) const override {
    return jit::find_barrier_hazards(stage, has_barrier, analyses);
  }
  [[nodiscard]] std::optional<jit::Objection> objection_to(llvm::ArrayRef<jit::Hazards> stages,
                                                           bool adds_barrier,
                                                           bool in_groups) const override {
    return jit::check_barriers(stages, adds_barrier, in_groups);
  }
  [[nodiscard]] std::string_view last_passes_in_groups() const override {
    return "function(kweld-pin-loads)";
  }

private:
  Result<DeviceCode> write_natively(llvm::Module &module) const override {
    jit::spell_out_extremes(module);
    jit::lower_builtins_for_pocl(module, device);
    return SpirvTarget::write_natively(module);
  }

  /// The functions that round become LLVM's own, as they do in SPIR-V.
  std::string prepare_source(llvm::Module &module) const override {
    std::string text;
    jit::lower_builtins_for_pocl(module, device);
    for (const llvm::StringRef name : {"floor", "ceil", "rint", "trunc", "round"})
      if (llvm::any_of(module, [&](const llvm::Function &function) {
            return function.getName().starts_with(("llvm." + name + ".").str());
          }))
        text += llvm::formatv("#if __has_builtin(__builtin_elementwise_{0})\n#undef {0}\n"
                              "#define {0} __builtin_elementwise_{0}\n#endif\n",
                              name)
                    .str();
    return text;
  }
};

} // namespace

std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<PoclTarget>(device);
}

} // namespace kweld::targets::pocl
