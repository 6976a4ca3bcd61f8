#include "jit/target.h"

#include "jit/frontend.h"
#include "jit/modules.h"
#include "jit/output/ptx.h"
#include "jit/output/spirv.h"
#include "jit/spirv_binary.h"
#include "passes/pin_arithmetic.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace kweld::jit {
namespace {

Result<> check_resolvable(const llvm::Module &module, const Device &device) {
  for (const llvm::GlobalObject &object : module.global_objects()) {
    const auto *function = llvm::dyn_cast<llvm::Function>(&object);
    if (object.isDeclaration() && !object.use_empty() && !(function && provides(*function, device)))
      return fail(ErrorKind::unsupported, llvm::demangle(object.getName()) +
                                              " is neither defined nor a built-in that kweld has "
                                              "for this device");
  }
  for (const llvm::Function &function : module)
    for (const llvm::Instruction &instruction : llvm::instructions(function))
      if (const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
          call && !call->getCalledFunction())
        return fail(ErrorKind::unsupported, llvm::demangle(function.getName()) +
                                                " has inline assembly or an indirect call");
  return {};
}

Result<DeviceCode> compile_unfused(const Program &program, const Device &device) {
  llvm::LLVMContext context;
  KWELD_ASSIGN(const LoadedProgram loaded, load_program(context, program, device));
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
      passes::PinArithmeticPass(device).pin(function);
    }
  run_passes(module, "function(" + std::string(unroll_and_contract) + ",dce)");
  if (loaded.relaxed_math)
    module.addModuleFlag(llvm::Module::Max, relaxed_math_flag, 1);
  return emit(module, device);
}

} // namespace

bool provides(const llvm::Function &declaration, const Device &device) {
  if (declaration.isIntrinsic())
    return true;
  return device.format == CodeFormat::ptx ? ptx_provides(declaration) : spirv_provides(declaration);
}

Result<DeviceCode> emit(llvm::Module &module, const Device &device) {
  if (device.format != CodeFormat::spirv && device.format != CodeFormat::ptx)
    return fail(ErrorKind::unsupported, device.name + " takes neither SPIR-V nor PTX");
  llvm::StripDebugInfo(module);
  keep_only_kernels(module);
  KWELD_TRY(check_resolvable(module, device));
  return device.format == CodeFormat::ptx ? emit_ptx(module, device) : emit_spirv(module, device);
}

Result<DeviceCode> translate(const Program &program, const Device &device) {
  Result<DeviceCode> code = compile_unfused(program, device);
  if (code || code.error().kind == ErrorKind::build_failed || device.format != CodeFormat::spirv ||
      program.units.size() != 1 || program.units[0].language != Language::spirv)
    return code;
  // The driver may well know what we do not.
  auto specialized = specialize_spirv(program.units[0]);
  if (!specialized && !program.units[0].specializations.empty())
    return code;
  return DeviceCode{CodeFormat::spirv, specialized.value_or(program.units[0].code), ""};
}

} // namespace kweld::jit
