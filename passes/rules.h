#pragma once

#include <cstdint>

namespace kweld::passes {

/// The conditions that keep a fusion from changing results.
enum class Rule : std::uint8_t {
  read_after_write,
  write_after_read,
  write_after_write,
  access_size,
  barrier,
  own_range,
  guards,
  launch_order,
  live_stores,
  stable_inputs,
  device_barrier,
  halo,
};

/// Always true. The tests link a compiler with another definition, to show that they notice when
/// a rule is missing.
bool enforced(Rule rule);

} // namespace kweld::passes
