#pragma once

#include "support/result.h"

#include <llvm/IR/Module.h>

namespace llvm {
class CallInst;
class TargetMachine;
} // namespace llvm

namespace kweld::jit {

/// A module flag that lets the driver contract whatever it likes.
inline constexpr const char *relaxed_math_flag = "kweld.relaxed-math";

/// An attribute of a kernel's pointer parameter: what goes through it is not worth caching.
inline constexpr const char *streamed_attribute = "kweld-streamed";

inline constexpr const char *exact_division_option = "-cl-fp32-correctly-rounded-divide-sqrt";

/// Does `work`, and returns the errors that LLVM reported meanwhile.
std::string errors_during(llvm::LLVMContext &context, llvm::function_ref<void()> work);

/// Links `source` into `target`; with `only_needed`, just what `target` refers to.
Result<> link_into(llvm::Module &target, std::unique_ptr<llvm::Module> source, bool only_needed);

inline bool is_kernel(const llvm::Function &function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

/// Makes all but the wanted functions internal, and removes what they do not reach.
void keep_only(llvm::Module &module, llvm::function_ref<bool(const llvm::Function &)> is_wanted);

inline void keep_only_kernels(llvm::Module &module) { keep_only(module, is_kernel); }

/// Whether some kernel was built with the option for correctly rounded division and roots.
bool has_exact_division(const llvm::Module &module);
void set_exact_division(llvm::Module &module, bool exact);

/// A list, so that each can be replaced along the way.
std::vector<llvm::CallInst *> calls_in(llvm::Module &module);

/// Runs passes, named as for `opt -passes=`.
void run_passes(llvm::Module &module, llvm::StringRef pipeline,
                llvm::TargetMachine *machine = nullptr);

} // namespace kweld::jit
