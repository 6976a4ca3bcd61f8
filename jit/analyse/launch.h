#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// Whether a pointer is given as mere bytes, as a null is where the driver tells no signature.
bool is_bare_address(const ArgumentShape &argument, const llvm::Argument &parameter);

/// A copy of the kernel that has this launch's arguments and range, or what is wrong with them.
tl::expected<Stage, Obstacle> bind_launch(llvm::Function &kernel, const LaunchShape &launch,
                                          Context &context, Proof &proof);

/// Tells the constant-propagation pass which of the function's values and formulas are fixed.
void attach_constants(llvm::Function &function, Context &context,
                      llvm::ArrayRef<Formula> formulas = {});

/// A fill or a copy as a stage. Its elements are as wide as those of the kernels around it, so that
/// the same work-item owns the same bytes. The kernels must be analysed already.
std::optional<Stage> transfer_stage(std::uint32_t launch, const Graph &graph, Context &context,
                                    Proof &proof);

/// Whether the order in which work-items reach the kernel's atomics can show in its results.
bool depends_on_order(llvm::Function &kernel);
/// If the stage draws numbers from an atomic counter, the memories that it stores to at places that
/// are not known.
std::vector<std::uint32_t> unordered_memories(const Stage &stage);

/// Whether kweld's build of the kernel may differ from the driver's in last bits.
bool is_inexact(llvm::Function &kernel, const Target &target, bool relaxed_math);

} // namespace kweld::jit
