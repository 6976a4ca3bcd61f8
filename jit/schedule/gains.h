#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// An estimate of the traffic to global memory that the fused `bodies` avoid.
Uniform bytes_saved(const Cluster &cluster, llvm::ArrayRef<llvm::Function *> bodies);

/// The memories that held a temporary, whose store is gone, before a node overwrote them for
/// good.
std::vector<std::uint32_t> reused_temporaries(const Cluster &cluster,
                                              llvm::ArrayRef<llvm::Function *> bodies);

/// The values that serve as divisors, as loop bounds or as strides between neighbouring items.
std::vector<ByteRange> values_worth_specializing(const Cluster &cluster,
                                                 llvm::ArrayRef<llvm::Function *> bodies,
                                                 Context &context);

} // namespace kweld::jit
