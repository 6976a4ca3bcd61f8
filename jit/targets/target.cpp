#include "jit/targets/target.h"

#include "jit/ir/modules.h"
#include "jit/targets/opencl_c/writer.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

Result<> check_resolvable(const llvm::Module &module, const Target &target) {
  for (const llvm::GlobalObject &object : module.global_objects()) {
    const auto *function = llvm::dyn_cast<llvm::Function>(&object);
    if (object.isDeclaration() && !object.use_empty() &&
        !(function && (function->isIntrinsic() || target.provides(*function))))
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

} // namespace

Target::Target(const Device &served)
    : device(served), profile(profile_of(served)),
      dialect{.compiles_source = served.backend != "level_zero"} {}

passes::Arithmetic Target::arithmetic() const {
  return {.contracts = device.contracts_multiply_add, .delegates = writes_source()};
}

bool Target::provides(const llvm::Function &declaration) const {
  return writes_source() || needs_source(declaration) ? opencl_c::has_function(declaration)
                                                      : provides_natively(declaration);
}

bool Target::writes_source_for(const llvm::Module &module) const {
  return writes_source() || llvm::any_of(module, [&](const llvm::Function &function) {
           return function.isDeclaration() && !function.use_empty() && needs_source(function);
         });
}

Result<DeviceCode> Target::emit(llvm::Module &module) const {
  if (device.format == CodeFormat::none)
    return fail(ErrorKind::unsupported, device.name + " takes no code that kweld writes");
  llvm::StripDebugInfo(module);
  keep_only_kernels(module);
  KWELD_TRY(check_resolvable(module, *this));
  if (!writes_source_for(module))
    return write_natively(module);
  const std::string prelude = prepare_source(module);
  return opencl_c::write(module, device, prelude);
}

} // namespace kweld::jit
