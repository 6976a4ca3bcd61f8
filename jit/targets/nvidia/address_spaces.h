#pragma once

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// A copy of a spir64 module with NVPTX's address spaces. The caller gives it its triple.
std::unique_ptr<llvm::Module> with_ptx_address_spaces(llvm::Module &module);

} // namespace kweld::jit
