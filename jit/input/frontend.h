#pragma once

#include "jit/targets/target.h"
#include "runtime/model/program.h"
#include "support/result.h"

#include <llvm/IR/Module.h>

#include <memory>

namespace kweld::jit {

inline constexpr std::size_t max_program_instructions = 500'000;

struct LoadedProgram {
  /// For spir64, and not yet optimized. Kernels are `spir_kernel`, and built-ins are calls under
  /// OpenCL C's mangled names. It has no type-based alias information, which would be wrong across
  /// kernels. `emit` reads its data layout and module flags, so whatever is made of it keeps them.
  std::unique_ptr<llvm::Module> module;
  /// Whether options or fast-math flags let the driver rearrange arithmetic or flush denormals.
  bool relaxed_math = false;
  /// The kernels in which the driver contracts any product into a sum, as it sees fit.
  std::vector<std::string> contractible;
  /// Whether it was built with `-cl-opt-disable`, under which drivers round in their own ways.
  bool unoptimized = false;
  /// As in `Inspection`. Those functions are only declared.
  std::string unread;
};

/// Compiles and links a program as the device's driver would, and never reads the disk. A fault in
/// the program is `build_failed`; what may be right but cannot be read here is `unsupported`.
Result<LoadedProgram> load_program(llvm::LLVMContext &context, const Program &program,
                                   const Target &target);

/// Whether `load_program` failed on one of the limits above.
bool is_too_large(const Error &error);

/// Reads included files from the disk, and lists them with the program's kernels.
Result<Inspection> inspect(const Program &program, const Target &target);

} // namespace kweld::jit
