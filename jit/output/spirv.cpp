#include "jit/output/spirv.h"

#include "jit/drivers.h"
#include "jit/modules.h"
#include "jit/output/pocl_builtins.h"
#include "jit/output/spirv_legalize.h"
#include "jit/output/translator.h"
#include "jit/spirv_binary.h"
#include "jit/target.h"
#include "passes/mangling.h"

#include <llvm/IR/Constants.h>

namespace kweld::jit {
namespace {

/// Later versions add nothing that our code needs.
constexpr std::uint32_t newest_written_version = 14;

constexpr llvm::StringLiteral builtin_families =
    "async_work_group_ atom_ atomic_ convert_ fast_ get_enqueued_ get_global_ get_group_ "
    "get_image_ get_local_ get_num_ get_sub_group_ half_ intel_sub_group_ native_ read_image "
    "sub_group_ vload vstore work_group_ write_image";

constexpr llvm::StringLiteral builtin_functions =
    "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh "
    "atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees "
    "distance dot erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp "
    "get_fence get_max_sub_group_size get_work_dim hadd hypot ilogb isequal isfinite isgreater "
    "isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered "
    "isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat "
    "max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow "
    "pown powr prefetch radians read_mem_fence remainder remquo rhadd rint rootn rotate round "
    "rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step "
    "sub_sat tan tanh tanpi tgamma trunc upsample wait_group_events write_mem_fence";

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

/// Whether OpenCL C or one of its common extensions has a function of this name.
bool is_builtin(llvm::StringRef name) {
  return llvm::is_contained(llvm::split(builtin_functions, ' '), name) ||
         llvm::any_of(llvm::split(builtin_families, ' '),
                      [name](llvm::StringRef family) { return name.starts_with(family); });
}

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
              context, {llvm::ValueAsMetadata::get(&function), number(contraction_off_mode)}));
}

} // namespace

bool spirv_provides(const llvm::Function &declaration) {
  if (const auto builtin = passes::demangle_builtin(declaration.getName()))
    return is_builtin(builtin->name) || builtin->name.starts_with("__spirv_");
  return llvm::is_contained(
      {"printf", "__to_global", "__to_local", "__to_private", "__translate_sampler_initializer"},
      declaration.getName());
}

Result<DeviceCode> emit_spirv(llvm::Module &module, const Device &device) {
  const std::uint32_t version = std::clamp(device.format_version, 10U, newest_written_version);
  const bool relaxed = module.getModuleFlag(relaxed_math_flag) != nullptr;
  DeviceCode code{CodeFormat::spirv};
  if (has_exact_division(module))
    code.build_options = exact_division_option;

  if (is_pocl(device))
    lower_builtins_for_pocl(module, device);
  KWELD_TRY(legalize_for_spirv(
      module,
      version >= 14 || takes_spirv_extension(device, "SPV_KHR_no_integer_wrap_decoration")));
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
