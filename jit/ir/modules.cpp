#include "jit/ir/modules.h"

#include "jit/ir/pass_runner.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Linker/Linker.h>

namespace kweld::jit {
namespace {

/// Without a handler, LLVM ends the process at an error.
struct ErrorCollector : llvm::DiagnosticHandler {
  explicit ErrorCollector(std::string &text) : out(text) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &found) override {
    llvm::DiagnosticPrinterRawOStream printer(out);
    if (found.getSeverity() == llvm::DS_Error)
      found.print(printer);
    return true;
  }

  llvm::raw_string_ostream out;
};

} // namespace

std::string errors_during(llvm::LLVMContext &context, llvm::function_ref<void()> work) {
  std::string errors;
  std::unique_ptr<llvm::DiagnosticHandler> earlier = context.getDiagnosticHandler();
  context.setDiagnosticHandler(std::make_unique<ErrorCollector>(errors));
  work();
  context.setDiagnosticHandler(std::move(earlier));
  return errors;
}

Result<> link_into(llvm::Module &target, std::unique_ptr<llvm::Module> source, bool only_needed) {
  source->setTargetTriple(target.getTargetTriple());
  source->setDataLayout(target.getDataLayout());
  bool failed = false;
  const std::string errors = errors_during(target.getContext(), [&] {
    failed = llvm::Linker::linkModules(target, std::move(source),
                                       only_needed ? llvm::Linker::LinkOnlyNeeded : 0);
  });
  if (failed)
    return fail(ErrorKind::build_failed, "linking failed: " + errors);
  return {};
}

constexpr const char *exact_division_flag = "kweld.exact-division";

bool has_exact_division(const llvm::Module &module) {
  const auto *flag =
      llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag(exact_division_flag));
  return flag && !flag->isZero();
}

void set_exact_division(llvm::Module &module, bool exact) {
  module.setModuleFlag(llvm::Module::Max, exact_division_flag, exact ? 1U : 0U);
}

void keep_only(llvm::Module &module, llvm::function_ref<bool(const llvm::Function &)> is_wanted) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    const auto *function = llvm::dyn_cast<llvm::Function>(&object);
    if (object.isDeclaration() || object.getName().starts_with("llvm."))
      continue;
    object.setComdat(nullptr);
    object.setLinkage(function && is_wanted(*function) ? llvm::GlobalValue::ExternalLinkage
                                                       : llvm::GlobalValue::InternalLinkage);
  }
  run_passes(module, "globaldce");
}

std::vector<llvm::CallInst *> calls_in(llvm::Module &module) {
  std::vector<llvm::CallInst *> calls;
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
        calls.push_back(call);
  return calls;
}

void run_passes(llvm::Module &module, llvm::StringRef pipeline, llvm::TargetMachine *machine) {
  PassRunner(machine).run(pipeline, module);
}

} // namespace kweld::jit
