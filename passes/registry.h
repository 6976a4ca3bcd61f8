#pragma once

namespace llvm {
class PassBuilder;
}

namespace kweld::passes {

/// Makes the passes known by their `kweld-*` names, to `opt` and to our own pipelines.
void register_passes(llvm::PassBuilder &builder);

} // namespace kweld::passes
