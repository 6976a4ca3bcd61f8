#include "runtime/model/profile.h"

namespace kweld::targets::oclgrind {

bool adapt(const Device &device, Profile &profile) {
  if (device.platform != "Oclgrind")
    return false;
  // All of a context's programs share one LLVM context, with no lock.
  profile.is_thread_safe = false;
  profile.has_binaries = false;
  // It interprets one instruction at a time, and a work-group to its end.
  profile.barrier_seconds = profile.launch_seconds / 4;
  return true;
}

} // namespace kweld::targets::oclgrind
