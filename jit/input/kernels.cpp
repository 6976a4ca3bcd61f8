#include "jit/input/kernels.h"

#include "jit/input/frontend.h"
#include "jit/ir/modules.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"
#include "passes/watch_folding.h"
#include "support/assert.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;

namespace {

using KernelRange = iterator_range<LoadedKernels::iterator>;

/// Two programs may use one name, so everything else becomes internal.
std::string unique_name(const LoadedKernels::key_type &key) {
  return "kernel." + std::to_string(key.first) + "." + key.second;
}

std::string first_line(StringRef message) { return message.split('\n').first.str(); }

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

std::optional<Obstacle> obstacle_in(Function &kernel, bool refuses_floats, const Target &target) {
  if (kernel.getInstructionCount() > max_kernel_instructions)
    return Obstacle{Reason::program_too_large};
  for (Instruction &instruction : instructions(kernel)) {
    if (refuses_floats && passes::computes_with_floats(instruction))
      return Obstacle{Reason::relaxed_math, passes::location_of(instruction)};
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (callee && callee->isDeclaration() && !callee->isIntrinsic() &&
        passes::builtin_kind(*call) != passes::BuiltinKind::printing && !target.provides(*callee))
      return Obstacle{Reason::unresolved_call, passes::location_of(instruction),
                      passes::builtin_name(*call).str()};
  }
  return std::nullopt;
}

/// A quotient is a product with a reciprocal.
bool is_product_in_sum(const Instruction &instruction) {
  const auto is_sum = [](const User *user) {
    return is_contained({Instruction::FAdd, Instruction::FSub}, Operator::getOpcode(user)) ||
           Operator::getOpcode(user) == Instruction::FNeg;
  };
  return is_contained({Instruction::FMul, Instruction::FDiv}, instruction.getOpcode()) &&
         any_of(instruction.users(), is_sum);
}

/// The line of a rounding that depends on what the driver's optimizer finds constant.
std::optional<std::string> doubtful_folding(Function &function, Context &context) {
  ValueToValueMapTy values;
  Function *copy = CloneFunction(&function, values);
  std::optional<std::string> line;
  if (passes::watch_folding(*copy, context.target->arithmetic())) {
    context.runner.run(pipeline::fold, *copy);
    line = passes::folded_in(*copy);
  }
  context.runner.analyses().clear(*copy, copy->getName());
  copy->eraseFromParent();
  return line;
}

void normalize(Function &function, const std::string &name, LoadedKernel &kernel,
               const LoadedProgram &program, Context &context) {
  if (const DISubprogram *source = function.getSubprogram())
    kernel.location = (source->getFilename() + ":" + Twine(source->getLine())).str();
  // Instructions keep their lines, and copies of the function need no debug information of their
  // own.
  function.setSubprogram(nullptr);
  if (function.getInstructionCount() <= max_kernel_instructions) {
    if (const auto line = doubtful_folding(function, context))
      function.addFnAttr(passes::unpredictable_attribute, *line);
    passes::pin_arithmetic(function, context.target->arithmetic());
    context.runner.run(pipeline::normalize, function);
    context.runner.run(pipeline::unroll_and_contract, function);
  }
  const bool is_relaxed =
      program.relaxed_math || (is_contained(program.contractible, name) &&
                               any_of(instructions(function), is_product_in_sum));
  kernel.has_fast_math = is_relaxed && any_of(instructions(function), passes::computes_with_floats);
  const RelaxedMath allowed = context.request.options.relaxed_math;
  kernel.obstacle = obstacle_in(function,
                                (is_relaxed && allowed == RelaxedMath::nowhere) ||
                                    (program.unoptimized && allowed != RelaxedMath::across_kernels),
                                *context.target);
  if (kernel.obstacle && kernel.obstacle->reason == Reason::unresolved_call &&
      !program.unread.empty())
    kernel.obstacle = {Reason::unresolved_call, kernel.obstacle->location,
                       kernel.obstacle->detail + "; " + first_line(program.unread)};
  if (const Attribute doubt = function.getFnAttribute(passes::unpredictable_attribute);
      doubt.isValid() && !kernel.obstacle && !program.relaxed_math &&
      allowed != RelaxedMath::across_kernels)
    kernel.obstacle = {Reason::relaxed_math, doubt.getValueAsString().str(),
                       "whether the driver contracts this product cannot be foreseen: write it "
                       "with fma(), or under FP_CONTRACT OFF"};
}

Result<> load_program_kernels(const Program &program, KernelRange kernels,
                              std::unique_ptr<Module> &all, Context &context) {
  KWELD_ASSIGN(LoadedProgram loaded, load_program(context.llvm, program, *context.target));
  keep_launched(*loaded.module, kernels);
  inline_all_calls(*loaded.module, context.runner);
  const bool exact_division = has_exact_division(*loaded.module);
  if (all)
    KWELD_TRY(link_into(*all, std::move(loaded.module), false));
  else
    all = std::move(loaded.module);
  for (auto &[key, kernel] : kernels) {
    kernel.exact_division = exact_division;
    kernel.function = all->getFunction(unique_name(key));
    if (kernel.function)
      normalize(*kernel.function, key.second, kernel, loaded, context);
    else
      kernel.obstacle = {Reason::unreadable_program, "",
                         loaded.unread.empty() ? "it has no such kernel"
                                               : first_line(loaded.unread)};
  }
  return {};
}

} // namespace

Kernels read_kernels(Context &context) {
  std::unique_ptr<Module> module;
  LoadedKernels kernels;
  for (const LaunchShape &launch : context.request.launches)
    if (launch.operation == Operation::kernel)
      kernels[{launch.program, launch.kernel}];

  for (std::uint32_t program = 0; program < context.programs.size(); ++program) {
    const KernelRange own(kernels.lower_bound({program, ""}),
                          kernels.lower_bound({program + 1, ""}));
    const Result<> loaded = load_program_kernels(context.programs[program], own, module, context);
    for (auto &[key, kernel] : own)
      if (!loaded)
        kernel.obstacle = {is_too_large(loaded.error()) ? Reason::program_too_large
                                                        : Reason::unreadable_program,
                           "", first_line(loaded.error().message)};
  }
  if (!module)
    module = std::make_unique<Module>("empty", context.llvm);
  if (context.request.options.relaxed_math == RelaxedMath::across_kernels)
    module->addModuleFlag(Module::Max, relaxed_math_flag, 1);
  for (const auto &[key, kernel] : kernels)
    ensure(kernel.function || kernel.obstacle, "each kernel is read or refused");
  return {std::move(module), std::move(kernels)};
}

} // namespace kweld::jit
