#pragma once

#include "support/result.h"

namespace llvm {
class Module;
}

namespace kweld::jit {

/// Calls SPIRV-LLVM-Translator, which a build with a static LLVM lacks. It may use any extension,
/// and the version in the module's triple.
Result<std::string> write_spirv(llvm::Module &module);

} // namespace kweld::jit
