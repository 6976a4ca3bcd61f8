#pragma once

#include "runtime/model/program.h"
#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// Validates the unit, sets its specialization constants and translates it.
Result<std::unique_ptr<llvm::Module>> read_spirv(llvm::LLVMContext &context,
                                                 const TranslationUnit &unit);

} // namespace kweld::jit
