#include "runtime/model/profile.h"

namespace kweld::targets::pocl {

bool adapt(const Device &device, Profile &profile) {
  if (!device.platform.starts_with("Portable Computing Language"))
    return false;
  // It vectorizes a plain loop well, but masks every access under a test of the global id.
  profile.prefers_loops = profile.runs_items_in_turn;
  if (device.kind == DeviceKind::cpu)
    profile.images = {.scaling = ImageRules::Scaling::by_reciprocal,
                      .keeps_floats = true,
                      .rounds_halves = true,
                      .has_clear_integers = true,
                      .has_clear_border = true,
                      .is_coherent = true};
  return true;
}

} // namespace kweld::targets::pocl
