#pragma once

#include "jit/context.h"

namespace kweld::jit {

/// Roughly the arithmetic operations of one pass through the code.
std::int64_t operations_of(llvm::Function &function);

/// Of integers, by anything but a constant.
std::int64_t divisions_in(const llvm::Function &function);

/// Comparisons, choices and divisions of integers.
std::int64_t tests_in(const llvm::Function &function);

bool has_loop(const llvm::Function &function);

/// The bytes of the arrays that each work-item has to itself.
std::int64_t private_array_bytes(const llvm::Function &function);

/// What a work-item loads, counting the widest access to each memory. Absent if it has atomics.
std::optional<std::int64_t> loaded_bytes(llvm::Function &function);

double items_of(const passes::Stage &stage);

/// The items whose time the stage takes, since a few long-running ones leave most of a GPU idle.
Uniform occupied_items(const passes::Stage &stage, const Profile &profile);

/// How often all work-items together execute an access in the sample. A loop that has no known
/// bound counts as `unknown_trips`.
double executions(const passes::Access &access, const passes::Stage &stage, double unknown_trips);

/// Formulas are integers, so they count time in these.
inline std::int64_t femtoseconds_in(double seconds) {
  return static_cast<std::int64_t>(seconds * 1e15) + 1;
}

/// What the stage takes on the whole device, at any values. Only an estimate, so it needs no guard.
Uniform femtoseconds_of(const Stage &stage, Context &context);

/// The same for one item's arithmetic alone. A loop that has no known bound counts once.
Uniform arithmetic_of_an_item(const Stage &stage, Context &context);

} // namespace kweld::jit
