#include "jit/targets/spirv/target.h"

#include "jit/ir/legalize.h"
#include "jit/ir/modules.h"
#include "jit/ir/spirv_binary.h"
#include "jit/targets/spirv/translator.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/IR/Constants.h>
#include <spirv/unified1/spirv.hpp11>

namespace kweld::jit {
namespace {

/// Later versions add nothing that our code needs.
constexpr std::uint32_t newest_written_version = 14;

struct SpirvExtension {
  const char *name;
  /// The OpenCL extension that promises it.
  const char *promised_by;
};

constexpr SpirvExtension spirv_extensions[] = {
    {"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float16_add", "cl_ext_float_atomics"},
    {"SPV_INTEL_subgroups", "cl_intel_subgroups"},
    {"SPV_KHR_no_integer_wrap_decoration", "cl_khr_spirv_no_integer_wrap_decoration"},
    {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
};

bool takes_spirv_extension(const Device &device, llvm::StringRef name) {
  return has_extension(device, name) ||
         llvm::any_of(spirv_extensions, [&](const SpirvExtension &extension) {
           return name == extension.name && has_extension(device, extension.promised_by);
         });
}

void describe_for_translator(llvm::Module &module, std::uint32_t version) {
  llvm::LLVMContext &context = module.getContext();
  const auto number = [&](int value) {
    return llvm::ConstantAsMetadata::get(
        llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value));
  };
  while (!module.named_metadata_empty())
    module.named_metadata_begin()->eraseFromParent();

  module.setTargetTriple("spirv64v1." + std::to_string(version % 10) + "-unknown-unknown");
  module.getOrInsertNamedMetadata("opencl.ocl.version")
      ->addOperand(llvm::MDNode::get(context, {number(3), number(0)}));
  // Left to itself, the translator forbids contraction only where a sum uses a product directly.
  for (llvm::Function &function : module)
    if (is_kernel(function))
      module.getOrInsertNamedMetadata("spirv.ExecutionMode")
          ->addOperand(llvm::MDNode::get(
              context, {llvm::ValueAsMetadata::get(&function),
                        number(static_cast<int>(spv::ExecutionMode::ContractionOff))}));
}

llvm::Value *as_choice(llvm::Instruction &instruction, llvm::IRBuilder<> &builder) {
  const bool is_max = passes::calls_builtin(instruction, "_Z3max");
  if (!is_max && !passes::calls_builtin(instruction, "_Z3min"))
    return nullptr;
  llvm::Value *a = instruction.getOperand(0), *b = instruction.getOperand(1);
  if (b->getType() != a->getType())
    b = builder.CreateVectorSplat(passes::lanes_of(a->getType()), b);
  return builder.CreateSelect(is_max ? builder.CreateFCmpOGT(a, b) : builder.CreateFCmpOLT(a, b), a,
                              b);
}

} // namespace

void spell_out_extremes(llvm::Module &module) {
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      passes::rewrite_arithmetic(function, as_choice);
}

bool SpirvTarget::provides_natively(const llvm::Function &declaration) const {
  const auto builtin = passes::demangle_builtin(declaration.getName());
  const llvm::StringRef name = builtin ? builtin->name : declaration.getName();
  const passes::BuiltinKind kind = passes::effects_of(name).kind;
  // The translator's names for instructions that OpenCL C has no function for.
  if (kind == passes::BuiltinKind::unknown)
    return builtin && name.starts_with("__spirv_");
  return builtin || kind >= passes::BuiltinKind::printing;
}

Result<DeviceCode> SpirvTarget::write_natively(llvm::Module &module) const {
  const std::uint32_t version = std::clamp(device.format_version, 10U, newest_written_version);
  const bool relaxed = module.getModuleFlag(relaxed_math_flag) != nullptr;
  DeviceCode code{CodeFormat::spirv};
  if (has_exact_division(module))
    code.build_options = exact_division_option;

  KWELD_TRY(legalize(module, version >= 14 || takes_spirv_extension(
                                                  device, "SPV_KHR_no_integer_wrap_decoration")));
  describe_for_translator(module, version);
  KWELD_ASSIGN(const std::string written, write_spirv(module));
  code.bytes = settle_contraction(written, relaxed);

  const Result<SpirvSummary> summary = validate_spirv(code.bytes);
  if (!summary || !summary->complaint.empty())
    return fail(ErrorKind::damaged, "kweld wrote invalid SPIR-V: " +
                                        (summary ? summary->complaint : summary.error().message));
  for (const std::string &extension : summary->extensions)
    if (!takes_spirv_extension(device, extension))
      return fail(ErrorKind::unsupported,
                  "the code needs " + extension + ", which the device lacks");
  if (summary->version > version)
    return fail(ErrorKind::unsupported, "the code needs a newer SPIR-V than the device takes");
  return code;
}

} // namespace kweld::jit
