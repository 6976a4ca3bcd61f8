#include "jit/input/readers.h"

#include "jit/ir/spirv_binary.h"
#include "support/files.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <sys/mman.h>

namespace kweld::jit {
namespace {

/// A file with no name, which a child process inherits.
struct MemoryFile {
  FileDescriptor file{memfd_create("kweld-spirv", 0)};
  std::string path = "/proc/self/fd/" + std::to_string(file.get());
};

Result<std::string> find_translator() {
  const std::string executable = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  const std::string beside = llvm::sys::path::parent_path(executable).str() + "/llvm-spirv-19";
  for (const std::string &path : {beside, std::string(KWELD_LLVM_SPIRV)})
    if (llvm::sys::fs::can_execute(path))
      return path;
  if (const auto on_path = llvm::sys::findProgramByName("llvm-spirv-19"))
    return *on_path;
  return fail(ErrorKind::unsupported, "reading SPIR-V needs llvm-spirv-19, which was not found");
}

/// The library's interface without options, which is all that its package declares, can only read
/// as OpenCL 1.2. That would lose the orders and scopes of atomics and barriers.
Result<std::string> run_translator(std::string_view spirv) {
  KWELD_ASSIGN(const std::string translator, find_translator());
  const MemoryFile input, output, log;
  KWELD_TRY(write_at(input.file, input.path, spirv, 0));
  if (llvm::sys::ExecuteAndWait(translator,
                                {translator, "-r", "--spirv-target-env=CL2.0",
                                 "--spirv-gen-kernel-arg-name-md", input.path, "-o", "-"},
                                std::nullopt, {"", output.path, log.path}) == 0)
    return read_file(output.path);
  const std::string why = read_file(log.path).value_or("");
  return fail(ErrorKind::unsupported,
              "the SPIR-V module cannot be translated: " + why.substr(0, why.find('\n')));
}

/// DPC++ brackets kernels and barriers with these, for its profiler.
void remove_profiler_calls(llvm::Module &module) {
  std::vector<llvm::Function *> hooks;
  for (llvm::Function &function : module)
    if (function.getName().starts_with("__itt_") && function.getReturnType()->isVoidTy())
      hooks.push_back(&function);
  for (llvm::Function *hook : hooks)
    for (llvm::User *user : llvm::make_early_inc_range(hook->users()))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(user))
        call->eraseFromParent();
  for (llvm::Function *hook : hooks)
    if (hook->use_empty())
      hook->eraseFromParent();
}

} // namespace

Result<std::unique_ptr<llvm::Module>> read_spirv(llvm::LLVMContext &context,
                                                 const TranslationUnit &unit) {
  KWELD_ASSIGN(const std::string spirv, specialize_spirv(unit));
  KWELD_ASSIGN(const std::string bitcode, run_translator(spirv));
  auto module = llvm::parseBitcodeFile({bitcode, "<spirv>"}, context);
  if (!module)
    return fail(ErrorKind::unsupported,
                "the SPIR-V module cannot be translated: " + llvm::toString(module.takeError()));
  remove_profiler_calls(**module);
  return std::move(*module);
}

} // namespace kweld::jit
