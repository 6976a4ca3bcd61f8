#include "runtime/model/profile.h"

namespace kweld::targets::nvidia {

/// NVIDIA's own OpenCL driver, which alone takes PTX. The rates are those of an H100's units.
bool adapt(const Device &device, Profile &profile) {
  if (device.format != CodeFormat::ptx)
    return false;
  const std::int64_t units = device.compute_units;
  profile.rank = 1;
  profile.bytes_per_second = 23e9 * device.compute_units;
  profile.operations_per_second = 250e9 * device.compute_units;
  profile.resident_items = 1536 * units;
  // The driver reports only the units' own caches.
  profile.evictable_cache_bytes = (device.format_version >= 80 ? 384 << 10 : 72 << 10) * units;
  profile.unit_cache_bytes = 256 << 10;
  profile.tile_bytes = 44 << 10;
  profile.merges_accesses = true;
  // What it gives as a binary is the PTX again.
  profile.has_binaries = false;
  profile.schedule = {256, 256, 256, 512, 16, 8, 256, 256};
  profile.safe_group_items = 256;
  // Earlier GPUs have no formal memory model, and no progress between a warp's threads.
  if (device.format_version >= 70) {
    profile.barrier_seconds = 1.4e-6;
    profile.barrier_multiple = 32;
  }
  return true;
}

} // namespace kweld::targets::nvidia
