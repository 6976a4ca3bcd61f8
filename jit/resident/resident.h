#pragma once

#include "jit/resident/assemble.h"

namespace kweld::jit {

/// Entering and leaving a resident kernel costs about a launch, so it needs this many phases.
inline constexpr std::size_t least_phases = 3;

/// Whether the device can run resident kernels for this request at all.
bool allows_resident_kernels(const Context &context);

/// Whether the phase costs less inside a resident kernel than its own launch does.
Condition residence_pays(const Phase &phase, const Context &context);

/// Whether the two can share a resident kernel's work-groups.
bool have_compatible_groups(const Phase &first, const Phase &second, const Profile &profile);

/// Puts a barrier wherever a phase depends on one before it. `pays` gains what the choice rests on.
Residence plan_residence(llvm::ArrayRef<const Phase *> phases, const Context &context,
                         Condition &pays);

/// As in "resident: 5 phases, 2 device-wide barriers".
std::string describe(const Residence &residence);

} // namespace kweld::jit
