#pragma once

#include "passes/analysis/summary.h"

#include <llvm/IR/IRBuilder.h>

namespace kweld::passes {

/// Says that item number `i` of a stage touches only the `size` bytes at `origin + i * size`.
struct ElementMap {
  Uniform origin;
  std::int64_t size = 0;
  /// Each access to an element takes a whole number of these, as with the parts of a complex
  /// number.
  std::int64_t field_size = 0;
  /// Where in the element each of the stage's accesses to the memory starts.
  std::vector<std::int64_t> fields;
  /// Whether the stage uses its items only as that number, so that it needs no division.
  bool only_numbered = false;

  /// The indices of the item whose element is at `pointer`.
  std::vector<llvm::Value *> item_at(llvm::IRBuilderBase &builder, llvm::Value *pointer,
                                     std::uint32_t memory, const Stage &stage,
                                     FormulaTable &table) const;
};

/// The map that every access of the stage to `memory` follows, if the stage needs no groups.
std::optional<ElementMap> find_element_map(const Stage &stage, std::uint32_t memory, Proof &proof);

/// A copy of the stage in which `kweld.element` stands for its element of `memory`.
llvm::Function *clone_with_element(const Stage &stage, std::uint32_t memory, const ElementMap &map,
                                   unsigned space);

} // namespace kweld::passes
