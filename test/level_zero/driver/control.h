#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>
#include <string>
#include <vector>

namespace kweld::test::level_zero {

/// The devices that the test driver presents, in the order in which it lists them.
enum class Model : std::uint8_t {
  offload,    ///< A copy engine with copy offload, and counter-based events.
  copy_queue, ///< A copy engine without offload, and counter-based events.
  integrated, ///< One engine, pooled events, and kernels limited to groups of 64.
  minimal,    ///< No extension, in-order list or shared memory; little memory; 1-byte fills.
};
inline constexpr unsigned model_count = 4;

struct ListRecord {
  bool copy_engine = false;
  std::uint32_t index = 0;
  bool in_order = false;
  bool offloads = false;
  unsigned copies = 0;
};

struct LaunchRecord {
  ze_group_count_t group_size{};
  ze_group_count_t group_count{};
};

/// What the driver has seen since the last reset.
struct Records {
  std::vector<ListRecord> lists;
  LaunchRecord last_launch;
  std::string last_build_flags;
  std::string last_spirv;
  unsigned kernels_run = 0;
  unsigned spirv_builds = 0;
  unsigned native_loads = 0;
  unsigned counter_based_events = 0;
};

/// How a test steers and watches the driver.
class Control {
public:
  /// Forgets records, planned failures, a lost device, a hold and a set clock.
  virtual void reset() = 0;
  virtual Records records() = 0;
  virtual unsigned calls(const std::string &function) = 0;
  /// The contexts, allocations, modules, logs, kernels, lists, pools and events that exist.
  virtual unsigned live_objects() = 0;

  /// Lets `after` calls of `function` pass, and fails the next.
  virtual void fail(const std::string &function, ze_result_t result, unsigned after = 0) = 0;
  /// Drops all pending work, and fails every later call that needs the device.
  virtual void lose_device() = 0;
  /// From now on only waiting makes work run, however long it is polled.
  virtual void hold() = 0;
  /// Stops the device's clock at `ticks`. Each command then takes `step` ticks.
  virtual void set_clock(std::uint64_t ticks, std::uint64_t step) = 0;

protected:
  ~Control() = default;
};

} // namespace kweld::test::level_zero

extern "C" __attribute__((visibility("default"))) kweld::test::level_zero::Control *
kweld_test_driver_control();
