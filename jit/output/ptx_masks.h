#pragma once

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// Writes `(x | 4) & mask` as `(x & mask) + 4`, so that neighbours' loads of a repeating pattern,
/// such as `bias[i % 1024]`, have one base and merge into a vector.
void move_offsets_out_of_masks(llvm::Module &module);

} // namespace kweld::jit
