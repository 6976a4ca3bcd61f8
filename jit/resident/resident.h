#pragma once

#include "jit/resident/assemble.h"

namespace kweld::jit {

/// Entering and leaving a resident kernel costs about a launch, so it needs this many phases.
inline constexpr std::size_t least_phases = 3;

/// The size of the work-groups of a kernel with these phases.
std::int64_t largest_group(llvm::ArrayRef<const Phase *> phases);

/// Whether the phase costs less inside a resident kernel than its own launch does.
/// `group_items` is the size of that kernel's work-groups.
Condition residence_pays(const Phase &phase, std::int64_t group_items, const Context &context);

/// Whether independent phases leave so much of a GPU idle that they can run at once.
/// They then need no barrier, so that two are enough and may be of any length.
Condition overlap_pays(llvm::ArrayRef<const Phase *> phases, const Context &context);

/// Whether the two can share a resident kernel's work-groups.
bool have_compatible_groups(const Phase &first, const Phase &second, const Profile &profile);

/// Puts a barrier wherever a phase depends on one before it. `pays` gains what the choice rests on.
Residence plan_residence(llvm::ArrayRef<const Phase *> phases, const Context &context,
                         Condition &pays);

/// As in "resident: 5 phases, 2 device-wide barriers".
std::string describe(const Residence &residence);

} // namespace kweld::jit
