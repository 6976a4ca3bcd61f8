#include "jit/targets/profile_hook.h"

#include <algorithm>

namespace kweld {

#define KWELD_TARGET(name)                                                                         \
  namespace targets::name {                                                                        \
  bool adapt(const Device &device, Profile &profile);                                              \
  }
#include "targets.def"
#undef KWELD_TARGET

namespace {

void describe_cpu(const Device &device, Profile &profile) {
  // Beyond this many cores, memory is the limit.
  constexpr std::uint32_t cores_that_memory_feeds = 16;
  profile.bytes_per_second = 12e9 * std::min(device.compute_units, cores_that_memory_feeds);
  profile.operations_per_second = 48e9 * device.compute_units;
  profile.resident_items = device.compute_units;
  profile.runs_items_in_turn = true;
  // A whole work-group's may lie on one thread's stack, which can be as small as 2 MiB.
  profile.max_private_bytes = 3 << 19;
  profile.schedule = {4096, 1, 64, 1, 16, 1, 2048, 1024};
  // The driver compiles once for each shape of work-group, so it should meet few.
  profile.shortest_group_row = 16;
  profile.longest_group_row = 1024;
  profile.vector_width = 8;
  profile.library_work = 1 << 20;
  profile.tile_bytes = 1 << 20;
  if (device.extensions.find("__opencl_c_atomic_order_acq_rel") != std::string::npos &&
      device.extensions.find("__opencl_c_atomic_scope_device") != std::string::npos)
    profile.barrier_seconds = 0.5e-6;
}

/// Vendors count compute units differently, so these are a middling GPU's.
void describe_gpu(Profile &profile) {
  profile.resident_items = 1 << 18;
  profile.bytes_in_flight = 24;
  profile.alignment = 16;
  profile.schedule = {256, 256, 64, 256, 16, 8, 64, 256};
  profile.least_group_items = 256;
  profile.longest_group_row = 32;
}

Profile describe(const Device &device) {
  Profile profile{.bytes_per_second = 1e12, .operations_per_second = 12e12};
  if (device.kind == DeviceKind::cpu)
    describe_cpu(device, profile);
  else if (device.kind == DeviceKind::gpu)
    describe_gpu(profile);
#define KWELD_TARGET(name)                                                                         \
  if (targets::name::adapt(device, profile)) {                                                     \
    profile.target = #name;                                                                        \
    return profile;                                                                                \
  }
#include "targets.def"
#undef KWELD_TARGET
  return profile;
}

} // namespace

[[gnu::weak]] void adjust_for_tests(Profile & /*profile*/) {}

Profile profile_of(const Device &device) {
  Profile profile = describe(device);
  adjust_for_tests(profile);
  return profile;
}

} // namespace kweld
