#pragma once

#include "jit/targets/target.h"

#include <llvm/IR/Module.h>

namespace llvm {
class TargetMachine;
}

namespace kweld::jit {

Result<DeviceCode> emit_ptx(llvm::Module &module, const Target &target);

/// A copy of a spir64 module with NVPTX's address spaces. The caller gives it its triple.
std::unique_ptr<llvm::Module> with_ptx_address_spaces(llvm::Module &module);

/// Asks the caches to evict first what goes through parameters that are marked as streamed.
/// Nothing optimizes these accesses afterwards.
void hint_streamed_accesses(llvm::Module &module, llvm::TargetMachine &machine);

/// The driver's compiler contracts across statements and into its built-ins, and Clang only within
/// one statement. FP_CONTRACT OFF protects the program's own products, and no others.
void mark_contractions(llvm::Module &module, bool of_products);

/// Makes calls of the operations that the driver would round otherwise than the module says, and
/// returns the OpenCL C that defines what is called.
std::string pin_for_source(llvm::Module &module);

} // namespace kweld::jit
