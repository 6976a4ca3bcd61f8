#pragma once

#include "runtime/model/device.h"
#include "support/result.h"

#include <span>
#include <string_view>

namespace kweld {

/// The sizes that kernels start from on one device. Each is a power of two. Whoever uses one still
/// clamps it to what the built kernel allows.
struct Schedule {
  std::uint32_t map_threads;
  /// For sums, maxima, softmax and matrix-vector products.
  std::uint32_t reduce_threads;
  /// An unroll is a budget of steps in straight-line code: 16 for each vector that is reduced, and
  /// 8 for each element that is transposed.
  std::uint32_t reduce_unroll;
  std::uint32_t norm_threads;
  std::uint32_t transpose_width;
  std::uint32_t transpose_height;
  std::uint32_t transpose_unroll;
  std::uint32_t product_threads;

  bool operator==(const Schedule &) const = default;
};

/// A row of the table.
struct ScheduleRow {
  std::string_view name;
  std::uint32_t Schedule::*value;
  std::uint32_t gpu;
  std::uint32_t nvidia;
  std::uint32_t cpu;
  std::uint32_t unknown;
  std::uint32_t most;
};

std::span<const ScheduleRow> schedule_rows();

Schedule default_schedule(const Device &device);

/// What `kweld tune` stored for the device, else the defaults. The file is read once.
Schedule schedule_for(const Device &device);
/// Changes what `schedule_for` gives, in this process.
void use_schedule(const Device &device, const Schedule &schedule);

/// The device's file, beside the disk store. Empty if there is no such folder.
std::string schedule_path(const Device &device);
Result<> store_schedule(const Device &device, const Schedule &schedule);

/// The stored form: a line with the version, then lines of a name and a value.
std::string to_text(const Schedule &schedule, const Device &device);
/// Rows that the text lacks keep their value in `defaults`, and unknown names are passed over.
Result<Schedule> parse_schedule(std::string_view text, const Schedule &defaults);

} // namespace kweld
