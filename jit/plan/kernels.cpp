#include "jit/plan/kernels.h"

#include "jit/frontend.h"
#include "jit/modules.h"
#include "jit/target.h"
#include "passes/builtins.h"
#include "passes/pin_arithmetic.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;
using passes::Obstacle;

namespace {

using KernelRange = iterator_range<LoadedKernels::iterator>;

/// Two programs may use one name, so everything else becomes internal.
std::string unique_name(const LoadedKernels::key_type &key) {
  return "kernel." + std::to_string(key.first) + "." + key.second;
}

void keep_launched(Module &module, KernelRange kernels) {
  // LLVM's own lists would keep what they name, and join those of other programs.
  for (GlobalVariable &variable : make_early_inc_range(module.globals()))
    if (variable.getName().starts_with("llvm."))
      variable.eraseFromParent();
  SmallPtrSet<const Function *, 8> launched;
  for (const auto &[key, kernel] : kernels)
    if (Function *function = module.getFunction(key.second);
        function && !function->isDeclaration()) {
      function->setName(unique_name(key));
      launched.insert(function);
    }
  keep_only(module, [&](const Function &function) { return launched.contains(&function); });
}

void inline_all_calls(Module &module, PassRunner &runner) {
  for (Function &function : module)
    if (!function.isDeclaration()) {
      function.removeFnAttr(Attribute::NoInline);
      function.removeFnAttr(Attribute::OptimizeNone);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  runner.run(pipeline::flatten_calls, module);
}

std::optional<Obstacle> obstacle_in(Function &kernel, bool is_relaxed, const Device &device) {
  if (kernel.getInstructionCount() > max_kernel_instructions)
    return Obstacle{Reason::program_too_large};
  if (any_of(kernel.args(), [](llvm::Argument &each) { return each.getType()->isTargetExtTy(); }))
    return Obstacle{Reason::opaque_argument};
  for (Instruction &instruction : instructions(kernel)) {
    const auto is_float = [](const Use &use) { return use->getType()->isFPOrFPVectorTy(); };
    if (is_relaxed && !isa<StoreInst>(instruction) && any_of(instruction.operands(), is_float))
      return Obstacle{Reason::relaxed_math, passes::location_of(instruction)};
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (callee && callee->isDeclaration() && !callee->isIntrinsic() &&
        passes::builtin_kind(*call) != passes::BuiltinKind::printing && !provides(*callee, device))
      return Obstacle{Reason::unresolved_call, passes::location_of(instruction),
                      passes::builtin_name(*call).str()};
  }
  return std::nullopt;
}

void normalize(Function &function, LoadedKernel &kernel, bool is_relaxed, Workspace &workspace) {
  if (const DISubprogram *source = function.getSubprogram())
    kernel.location = (source->getFilename() + ":" + Twine(source->getLine())).str();
  // Instructions keep their lines, and copies of the function need no debug information of their
  // own.
  function.setSubprogram(nullptr);
  passes::PinArithmeticPass(workspace.job.device).pin(function);
  if (function.getInstructionCount() <= max_kernel_instructions) {
    workspace.runner.run(pipeline::normalize, function);
    workspace.runner.run(unroll_and_contract, function);
  }
  kernel.obstacle = obstacle_in(function, is_relaxed, workspace.job.device);
}

Result<> add_to_workspace(std::unique_ptr<Module> module, Workspace &workspace) {
  if (!workspace.module) {
    workspace.module = std::move(module);
    return {};
  }
  return link_into(*workspace.module, std::move(module), false);
}

Result<> load_program_kernels(const Program &program, KernelRange kernels, Workspace &workspace) {
  KWELD_ASSIGN(LoadedProgram loaded, load_program(workspace.llvm, program, workspace.job.device));
  keep_launched(*loaded.module, kernels);
  inline_all_calls(*loaded.module, workspace.runner);
  const bool exact_division = has_exact_division(*loaded.module);
  KWELD_TRY(add_to_workspace(std::move(loaded.module), workspace));
  for (auto &[key, kernel] : kernels) {
    kernel.exact_division = exact_division;
    kernel.function = workspace.module->getFunction(unique_name(key));
    if (kernel.function)
      normalize(*kernel.function, kernel,
                loaded.relaxed_math && !workspace.request.options.relaxed_math, workspace);
    else
      kernel.obstacle = {Reason::unreadable_program, "", "it has no such kernel"};
  }
  return {};
}

} // namespace

LoadedKernels load_kernels(Workspace &workspace) {
  LoadedKernels kernels;
  for (const LaunchShape &launch : workspace.request.launches)
    if (launch.operation == Operation::kernel)
      kernels[{launch.program, launch.kernel}];

  for (std::uint32_t program = 0; program < workspace.job.programs.size(); ++program) {
    const KernelRange own(kernels.lower_bound({program, ""}),
                          kernels.lower_bound({program + 1, ""}));
    const Result<> loaded = load_program_kernels(workspace.job.programs[program], own, workspace);
    for (auto &[key, kernel] : own)
      if (!loaded)
        kernel.obstacle = {is_too_large(loaded.error()) ? Reason::program_too_large
                                                        : Reason::unreadable_program,
                           "", StringRef(loaded.error().message).split('\n').first.str()};
  }
  if (!workspace.module)
    workspace.module = std::make_unique<Module>("empty", workspace.llvm);
  if (workspace.request.options.relaxed_math)
    workspace.module->addModuleFlag(Module::Max, relaxed_math_flag, 1);
  return kernels;
}

} // namespace kweld::jit
