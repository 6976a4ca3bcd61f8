#pragma once

#include "jit/plan/group.h"

namespace kweld::jit {

/// An estimate of the traffic to global memory that the fused `bodies` avoid.
Uniform bytes_saved(const Group &group, llvm::ArrayRef<llvm::Function *> bodies,
                    Workspace &workspace);

/// The memories that held a temporary, whose store is gone, before a member overwrote them for
/// good.
std::vector<std::uint32_t> reused_temporaries(const Group &group,
                                              llvm::ArrayRef<llvm::Function *> bodies);

/// The values that serve as divisors, as loop bounds or as strides between neighbouring items.
std::vector<ByteRange> values_worth_specializing(const Group &group,
                                                 llvm::ArrayRef<llvm::Function *> bodies,
                                                 Workspace &workspace);

} // namespace kweld::jit
