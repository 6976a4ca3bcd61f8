#include "jit/targets/nvidia/ptx.h"

#include "jit/ir/booleans.h"
#include "jit/ir/modules.h"
#include "jit/ir/signature.h"
#include "jit/targets/nvidia/builtins.h"
#include "passes/passes.h"
#include "passes/vocabulary.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

namespace kweld::jit {
namespace {

constexpr const char *ptx_triple = "nvptx64-nvidia-nvcl";

/// The driver compiles PTX for any later architecture, so a few old names cover them all.
std::string architecture_for(const Device &device) {
  for (const unsigned version : {80U, 70U, 60U, 50U})
    if (device.format_version >= version)
      return "sm_" + std::to_string(version);
  return "sm_35";
}

/// Without fusion of operations, LLVM writes `mul.rn` and `add.rn`, which the driver leaves apart.
std::unique_ptr<llvm::TargetMachine> make_ptx_machine(const Device &device, bool relaxed) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::TargetOptions options;
  options.AllowFPOpFusion = relaxed ? llvm::FPOpFusion::Fast : llvm::FPOpFusion::Strict;
  std::string unused;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(ptx_triple, unused)
          ->createTargetMachine(ptx_triple, architecture_for(device), "", options, std::nullopt,
                                std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

Result<> link_library(llvm::Module &module, std::string_view bitcode) {
  auto library = llvm::getLazyBitcodeModule({bitcode, "library"}, module.getContext());
  if (!library)
    return fail(ErrorKind::unsupported, llvm::toString(library.takeError()));
  return link_into(module, std::move(*library), true);
}

/// Gives a function of libdevice the roundings that it has under NVIDIA's own compiler.
void pin_library_function(llvm::Function &function, const Target &target) {
  constexpr float division_ulps = 2.5F;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    if (!llvm::isa<llvm::BinaryOperator>(instruction) ||
        !instruction.getType()->isFloatingPointTy())
      continue;
    instruction.setHasAllowContract(true);
    if (instruction.getOpcode() == llvm::Instruction::FDiv && instruction.getType()->isFloatTy())
      instruction.setMetadata(llvm::LLVMContext::MD_fpmath,
                              llvm::MDBuilder(function.getContext()).createFPMath(division_ulps));
  }
  passes::pin_arithmetic(function, target.arithmetic());
  passes::contract_products(function);
}

Result<> link_builtins(llvm::Module &module, const Target &target, llvm::TargetMachine &machine) {
  lower_builtins_for_ptx(module);
  KWELD_TRY(link_library(module, ptx_builtins()));
  const auto missing = llvm::find_if(module, [](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
  if (missing == module.end())
    return {};
  if (libdevice().empty())
    return fail(ErrorKind::unsupported,
                missing->getName().str() + " is in libdevice, which kweld-jit was built without");

  llvm::DenseSet<const llvm::Function *> earlier;
  for (const llvm::Function &function : module)
    if (!function.isDeclaration())
      earlier.insert(&function);
  KWELD_TRY(link_library(module, libdevice()));
  run_passes(module, "function(nvvm-reflect,sroa,early-cse,simplifycfg)", &machine);
  for (llvm::Function &function : module)
    if (!function.isDeclaration() && !earlier.contains(&function))
      pin_library_function(function, target);
  lower_builtins_for_ptx(module);
  return link_library(module, ptx_builtins());
}

void annotate_kernel(llvm::Function &kernel, llvm::StringRef name, std::uint64_t value) {
  llvm::LLVMContext &context = kernel.getContext();
  llvm::Constant *number = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value);
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(context, {llvm::ValueAsMetadata::get(&kernel),
                                               llvm::MDString::get(context, name),
                                               llvm::ConstantAsMetadata::get(number)}));
}

void declare_ptx_kernel(llvm::Function &kernel) {
  constexpr std::uint64_t widest_access = 16;
  annotate_kernel(kernel, "kernel", 1);
  if (const auto group = required_group_of(kernel))
    for (const auto [name, size] :
         llvm::zip(std::array{"reqntidx", "reqntidy", "reqntidz"}, *group))
      annotate_kernel(kernel, name, size);
  // The driver lays local arguments out as their parameters ask.
  for (llvm::Argument &argument : kernel.args())
    if (argument.getType() == llvm::PointerType::get(kernel.getContext(), passes::local_space) &&
        argument.getParamAlign().valueOrOne() < widest_access)
      argument.addAttr(
          llvm::Attribute::getWithAlignment(kernel.getContext(), llvm::Align(widest_access)));
}

void adopt_ptx_conventions(llvm::Module &module) {
  for (llvm::Function &function : module) {
    if (is_kernel(function))
      declare_ptx_kernel(function);
    else if (!function.isDeclaration() && !function.hasFnAttribute(llvm::Attribute::NoInline))
      function.addFnAttr(llvm::Attribute::AlwaysInline);
    function.setCallingConv(llvm::CallingConv::C);
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    for (llvm::User *user : function.users())
      if (auto *call = llvm::dyn_cast<llvm::CallBase>(user))
        call->setCallingConv(llvm::CallingConv::C);
  }
}

Result<std::string> write_ptx(llvm::Module &module, llvm::TargetMachine &machine) {
  std::string faults;
  if (llvm::raw_string_ostream out(faults); llvm::verifyModule(module, &out))
    return fail(ErrorKind::damaged, "the code for PTX is invalid: " + faults);
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream out(text);
  faults = errors_during(module.getContext(), [&] {
    llvm::legacy::PassManager passes;
    machine.addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::AssemblyFile);
    passes.run(module);
  });
  if (!faults.empty())
    return fail(ErrorKind::unsupported, "cannot write PTX: " + faults);
  return text.str().str();
}

} // namespace

Result<DeviceCode> emit_ptx(llvm::Module &module, const Target &target) {
  const auto machine =
      make_ptx_machine(target.device, module.getModuleFlag(relaxed_math_flag) != nullptr);
  const std::unique_ptr<llvm::Module> ptx = with_ptx_address_spaces(module);
  ptx->setTargetTriple(ptx_triple);
  ptx->setDataLayout(machine->createDataLayout());
  KWELD_TRY(link_builtins(*ptx, target, *machine));
  keep_only_kernels(*ptx);
  adopt_ptx_conventions(*ptx);
  run_passes(*ptx, "always-inline,default<O3>", machine.get());
  for (llvm::Function &function : *ptx)
    widen_boolean_arithmetic(function);
  run_passes(*ptx, "function(kweld-split-offsets,early-cse,dce,infer-alignment)");
  hint_streamed_accesses(*ptx, *machine);
  KWELD_ASSIGN(std::string text, write_ptx(*ptx, *machine));
  return DeviceCode{CodeFormat::ptx, std::move(text), ""};
}

} // namespace kweld::jit
