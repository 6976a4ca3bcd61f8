#pragma once

#include <llvm/IR/IRBuilder.h>

// Coordinates are often vectors, and ScalarEvolution follows only scalars.

namespace kweld::passes {

/// Computes one lane from scalars, as far as that goes. Of arithmetic on floats, it repeats only
/// sums, as find a texel's centre.
llvm::Value *scalar_lane(llvm::IRBuilderBase &builder, llvm::Value *vector, unsigned lane,
                         unsigned depth = 0);

/// Does so for each lane of integers that an address or a branch depends on.
void scalarize_indices(llvm::Function &kernel);

} // namespace kweld::passes
