#pragma once

#include "runtime/model/profile.h"
#include "support/result.h"

#include <span>
#include <string_view>

namespace kweld {

/// One size, its name in the stored form, and its largest value.
struct ScheduleRow {
  std::string_view name;
  std::uint32_t Schedule::*value;
  std::uint32_t most;
};

std::span<const ScheduleRow> schedule_rows();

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
