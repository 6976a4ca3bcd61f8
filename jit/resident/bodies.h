#pragma once

#include "jit/resident/phase.h"

namespace kweld::jit {

/// The code that some phases have in common, as a loop's steps do.
struct Body {
  llvm::Function *function = nullptr;
  /// Their places in the resident kernel, and one of them.
  std::vector<std::uint32_t> places;
  const Phase *phase = nullptr;
  /// Where its local variables end.
  std::uint64_t local_bytes = 0;
};

/// The local memory that all phases share, since no two run in a group at once.
llvm::GlobalVariable *local_arena(llvm::Module &module);
inline constexpr std::uint64_t arena_alignment = 128;

/// Links one copy of each distinct phase into the module, with its local variables in the arena.
std::vector<Body> link_bodies(llvm::ArrayRef<const Phase *> phases, llvm::Module &module);

/// Defines the skeleton's `kweld_run` and `kweld_groups`, for work-groups of `group_items`. Returns
/// the bytes of the arena that they use.
std::optional<std::uint64_t> define_dispatch(llvm::ArrayRef<const Phase *> phases,
                                             llvm::ArrayRef<Body> bodies, std::int64_t group_items,
                                             Context &context, Proof &proof);

/// Defines a function of the skeleton that looks its argument up in a list.
void define_table(llvm::Function &function, llvm::ArrayRef<Uniform> numbers, Context &context);

} // namespace kweld::jit
