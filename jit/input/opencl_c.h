#pragma once

#include "jit/input/build_options.h"
#include "runtime/model/program.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

struct CompiledUnit {
  std::unique_ptr<llvm::Module> module;
  /// Why the driver may read the source otherwise. Empty if there is no such reason.
  std::string doubt;
  /// Whether it has `#pragma OPENCL FP_CONTRACT OFF` anywhere.
  bool forbids_contraction = false;
};

/// `tried` is as for `include_files`.
Result<CompiledUnit> compile_opencl_c(llvm::LLVMContext &context, const TranslationUnit &unit,
                                      const BuildOptions &options, const Target &target,
                                      std::vector<IncludedFile> *tried);

} // namespace kweld::jit
