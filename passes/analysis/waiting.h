#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace kweld::passes {

/// An atomic or volatile read in a loop that may go on until somebody else acts. Such a loop relies
/// on which work-items run at once, and fusing changes that. A loop that counts does not wait, nor
/// does one that retries a compare-and-exchange with the value that it found.
const llvm::Instruction *find_wait(llvm::Function &stage);

} // namespace kweld::passes
