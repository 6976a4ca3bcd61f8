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

/// Even under FP_CONTRACT OFF, the driver contracts a quotient or a math function's last product
/// into a sum. This makes such sums calls, and returns the OpenCL C that defines what is called.
std::string pin_sums_for_source(llvm::Module &module);

} // namespace kweld::jit
