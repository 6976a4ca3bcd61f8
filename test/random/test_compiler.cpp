// Linked into a compiler for the tests alone, in place of the product's definitions.
#include "jit/targets/profile_hook.h"
#include "passes/rules.h"

#include <cstdlib>
#include <string>

namespace kweld {
namespace {

std::string_view test_variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

void shape_as_gpu(Profile &profile) {
  // PoCL miscompiles barriers in the branches of a loop, as a GPU's resident kernel has them.
  if (profile.prefers_loops)
    profile.barrier_seconds = 0;
  profile.resident_items = 1024;
  profile.schedule.map_threads = 64;
  profile.runs_items_in_turn = false;
  profile.prefers_loops = false;
  profile.merges_accesses = true;
  profile.bytes_in_flight = 16;
  profile.alignment = 16;
  profile.max_private_bytes = Profile().max_private_bytes;
}

void shape_as_cpu(Profile &profile) {
  profile.runs_items_in_turn = true;
  profile.prefers_loops = true;
  profile.merges_accesses = false;
  profile.bytes_in_flight = 0;
  profile.alignment = 1;
}

/// Every size at which the cost model changes its mind comes down to some hundreds of items.
void lower_thresholds(Profile &profile) {
  profile.launch_seconds /= 256;
  profile.barrier_seconds /= 256;
  profile.resident_items = 2;
  profile.register_bytes = 64;
  profile.unit_cache_bytes = 0;
  profile.evictable_cache_bytes = profile.runs_items_in_turn ? 0 : 256;
}

} // namespace

void adjust_for_tests(Profile &profile) {
  const std::string_view shape = test_variable("KWELD_TEST_SHAPE");
  if (shape == "gpu")
    shape_as_gpu(profile);
  else if (shape == "cpu")
    shape_as_cpu(profile);
  if (test_variable("KWELD_TEST_LOW_THRESHOLDS") == "1")
    lower_thresholds(profile);
  if (test_variable("KWELD_TEST_SMALL_TILES") == "1")
    profile.tile_bytes = 4096;
}

bool passes::enforced(Rule rule) {
  static const std::string missing(test_variable("KWELD_TEST_MISSING_RULE"));
  return missing != std::to_string(static_cast<int>(rule));
}

} // namespace kweld
