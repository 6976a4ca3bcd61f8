#pragma once

namespace llvm {
class Loop;
} // namespace llvm

namespace kweld::passes {

/// Whether an iteration may read what an earlier one left in private memory.
bool carries_private_values(const llvm::Loop &loop);

} // namespace kweld::passes
