#pragma once

#include <llvm/IR/Module.h>

namespace llvm {
class TargetMachine;
}

namespace kweld::jit {

/// Asks the caches to evict first what goes through parameters that are marked as streamed.
/// Nothing optimizes these accesses afterwards.
void hint_streamed_accesses(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace kweld::jit
