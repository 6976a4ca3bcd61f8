#include "jit/emit/translate.h"

#include "jit/input/frontend.h"
#include "jit/ir/modules.h"
#include "jit/ir/pipelines.h"
#include "jit/ir/spirv_binary.h"

#include <llvm/IR/DebugInfo.h>

namespace kweld::jit {
namespace {

Result<DeviceCode> compile_unfused(const Program &program, const Target &target) {
  llvm::LLVMContext context;
  KWELD_ASSIGN(const LoadedProgram loaded, load_program(context, program, target));
  if (!loaded.unread.empty())
    return fail(ErrorKind::build_failed, loaded.unread);
  llvm::Module &module = *loaded.module;
  llvm::StripDebugInfo(module);
  keep_only_kernels(module);
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr(llvm::Attribute::AlwaysInline);
  run_passes(module, "always-inline,function(sroa)");
  for (llvm::Function &function : module)
    if (!function.isDeclaration()) {
      function.removeFnAttr(llvm::Attribute::AlwaysInline);
      passes::pin_arithmetic(function, target.arithmetic());
    }
  run_passes(module, "function(" + std::string(pipeline::unroll_and_contract) + ",dce)");
  if (loaded.relaxed_math)
    module.addModuleFlag(llvm::Module::Max, relaxed_math_flag, 1);
  return target.emit(module);
}

} // namespace

Result<DeviceCode> translate(const Program &program, const Target &target) {
  Result<DeviceCode> code = compile_unfused(program, target);
  if (code || code.error().kind == ErrorKind::build_failed ||
      target.device.format != CodeFormat::spirv || program.units.size() != 1 ||
      program.units[0].language != Language::spirv)
    return code;
  // The driver may well know what we do not.
  auto specialized = specialize_spirv(program.units[0]);
  if (!specialized && !program.units[0].specializations.empty())
    return code;
  return DeviceCode{CodeFormat::spirv, specialized.value_or(program.units[0].code), ""};
}

} // namespace kweld::jit
