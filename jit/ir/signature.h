#pragma once

#include "runtime/model/program.h"

#include <llvm/IR/Function.h>

namespace kweld::jit {

KernelSignature signature_of(const llvm::Function &kernel);

/// The kernel's `reqd_work_group_size`.
std::optional<std::array<std::uint64_t, 3>> required_group_of(const llvm::Function &kernel);

} // namespace kweld::jit
