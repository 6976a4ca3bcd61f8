#pragma once

#include <llvm/IR/PassManager.h>

#include <memory>
#include <string_view>

namespace llvm {
class TargetMachine;
}

namespace kweld::jit {

/// Runs LLVM's passes and ours, named as for `opt -passes=`.
class PassRunner {
public:
  explicit PassRunner(llvm::TargetMachine *machine = nullptr);
  PassRunner(const PassRunner &) = delete;
  PassRunner &operator=(const PassRunner &) = delete;
  ~PassRunner();

  /// Keeps the parsed pipeline, so its text must outlive the runner.
  void run(std::string_view pipeline, llvm::Function &function);
  void run(std::string_view pipeline, llvm::Module &module);
  llvm::FunctionAnalysisManager &analyses();

private:
  struct Managers;
  std::unique_ptr<Managers> managers_;
};

} // namespace kweld::jit
