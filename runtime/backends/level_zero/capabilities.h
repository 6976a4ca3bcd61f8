#pragma once

#include "runtime/backends/level_zero/loader.h"
#include "runtime/model/device.h"
#include "runtime/model/launch.h"

#include <optional>

namespace kweld::level_zero {

/// Engines of one kind, which Level Zero calls a command queue group.
struct QueueFamily {
  std::uint32_t ordinal = 0;
  std::uint32_t engines = 1;
};

struct Timer {
  double nanoseconds_per_tick = 1;
  /// The widths of the device's clock, and of the part of it that events record.
  std::uint32_t clock_bits = 64;
  std::uint32_t event_bits = 64;
};

/// What one device and its driver can do.
struct Capabilities {
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  Device description;

  std::uint64_t memory_bytes = 0;
  std::uint64_t max_allocation_bytes = 0;
  /// A larger allocation must ask for relaxed limits.
  std::uint64_t max_plain_allocation_bytes = 0;
  std::size_t max_fill_pattern = 1;
  Extent max_group_count{};
  QueueFamily compute;
  /// Engines that only copy.
  std::optional<QueueFamily> copy;
  Timer timer;

  bool is_discrete = false;
  bool host_memory = false;
  bool shared_memory = false;
  bool in_order_lists = false;
  bool counter_based_events = false;
  bool copy_offload = false;
  bool global_offsets = false;
  bool reports_kernel_group_limit = false;
};

/// Fails for a device that cannot run SPIR-V kernels. The loader must be open.
Result<Capabilities> query_device(ze_driver_handle_t driver, ze_device_handle_t device);

/// The devices of every driver that can run SPIR-V kernels. If there is none, says why.
Result<std::vector<Capabilities>> discover_devices();

} // namespace kweld::level_zero
