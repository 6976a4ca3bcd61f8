#pragma once

#include "passes/analysis/summary.h"

namespace kweld::passes {

/// Who may touch the same byte, from harmless to fatal.
enum class Overlap : std::uint8_t { nobody, same_item, same_group, anybody };

/// How two stages' work-items correspond inside one kernel.
struct Correspondence {
  /// Absent where items with equal indices correspond. Otherwise items with equal numbers do,
  /// each counted through its own box.
  std::optional<std::pair<Box, Box>> boxes;
  /// The kernel's work-group size, if it may have barriers.
  std::optional<Box> local;
};

Overlap classify(const Access &first, const Access &second, const Correspondence &correspondence,
                 Proof &proof);

/// Whether the order of the two matters.
bool may_conflict(const Access &first, const Access &second);

/// Why two accesses cannot be shown to stay within a work-item or a work-group.
Reason reason_for(const Access &first, const Access &second);

/// Whether no work-item of the stage touches a byte that another one writes.
bool items_are_independent(const Stage &stage, Proof &proof);

/// Works out two addresses for the first work-items of the sample, and looks for a byte that is
/// touched from different blocks of `block_items` items. It settles indices such as `(i + 1) % n`
/// and `i ^ 1`, which have no affine form but need no loaded data.
bool find_collision(const Access &first, const Access &second, const Geometry &geometry,
                    const Uniform &block_items, FormulaTable &table, Proof &proof);

} // namespace kweld::passes
