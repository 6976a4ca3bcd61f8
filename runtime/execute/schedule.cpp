#include "runtime/execute/schedule.h"

#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "support/files.h"
#include "support/warnings.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <mutex>
#include <unistd.h>

namespace kweld {
namespace {

constexpr std::array<ScheduleRow, 8> schedule_table{{
    {"map_threads", &Schedule::map_threads, 4096},
    {"reduce_threads", &Schedule::reduce_threads, 1024},
    {"reduce_unroll", &Schedule::reduce_unroll, 256},
    {"norm_threads", &Schedule::norm_threads, 1024},
    {"transpose_width", &Schedule::transpose_width, 32},
    {"transpose_height", &Schedule::transpose_height, 32},
    {"transpose_unroll", &Schedule::transpose_unroll, 2048},
    {"product_threads", &Schedule::product_threads, 1024},
}};

constexpr std::string_view schedule_heading = "kweld-schedule 1";
constexpr std::uint64_t max_schedule_bytes = 1 << 16;

std::string_view take_until(char end, std::string_view &text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// The next word of a line, as editors may have saved it.
std::string_view take_word(std::string_view &line) {
  constexpr std::string_view blanks = " \t\r";
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(blanks));
  line.remove_prefix(word.size());
  return word;
}

Schedule stored_or_default(const Device &device) {
  const Schedule defaults = profile_of(device).schedule;
  const std::string path = schedule_path(device);
  if (access(path.c_str(), F_OK) != 0)
    return defaults;
  const auto stored = read_file(path, max_schedule_bytes).and_then([&](const std::string &text) {
    return parse_schedule(text, defaults);
  });
  if (!stored)
    warn_once(path, "ignoring " + path + ": " + stored.error().message + "; run kweld tune again");
  return stored.value_or(defaults);
}

/// The schedule in force, after `replacement` if there is one.
Schedule current_schedule(const Device &device, const Schedule *replacement) {
  // Never destroyed: static objects may still launch kernels.
  static auto &schedules = *new std::vector<std::pair<Device, Schedule>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto found = std::ranges::find_if(schedules, [&](const auto &each) {
    const Device &other = each.first;
    return other.name == device.name && other.platform == device.platform &&
           other.kind == device.kind && other.vendor_id == device.vendor_id;
  });
  if (found == schedules.end())
    found = schedules.emplace(found, device, stored_or_default(device));
  if (replacement != nullptr)
    found->second = *replacement;
  return found->second;
}

} // namespace

std::span<const ScheduleRow> schedule_rows() { return schedule_table; }

Schedule schedule_for(const Device &device) { return current_schedule(device, nullptr); }

void use_schedule(const Device &device, const Schedule &schedule) {
  current_schedule(device, &schedule);
}

std::string schedule_path(const Device &device) {
  const std::string folder = cache_options(settings()).directory;
  const std::string name = digest_of(device.platform + '\n' + device.name).hex().substr(0, 16);
  return folder.empty() ? "" : folder + "/schedules/" + name;
}

Result<> store_schedule(const Device &device, const Schedule &schedule) {
  const std::string path = schedule_path(device);
  if (path.empty())
    return fail(ErrorKind::io, "there is no folder to store it in: set KWELD_CACHE_DIR");
  KWELD_TRY(make_private_directory(path.substr(0, path.rfind('/'))));
  return write_file_atomically(path, to_text(schedule, device));
}

std::string to_text(const Schedule &schedule, const Device &device) {
  std::string_view name = device.name;
  std::string text(schedule_heading);
  text.append("\ndevice ").append(take_until('\n', name)).append("\n");
  for (const ScheduleRow &row : schedule_table)
    text.append(row.name).append(" ").append(std::to_string(schedule.*row.value)).append("\n");
  return text;
}

Result<Schedule> parse_schedule(std::string_view text, const Schedule &defaults) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  std::string_view heading = take_until('\n', text);
  for (std::string_view expected = schedule_heading; !expected.empty() || !heading.empty();)
    if (take_word(heading) != take_word(expected))
      return fail(ErrorKind::unsupported, "its first line is not " + std::string(schedule_heading));
  Schedule schedule = defaults;
  while (!text.empty()) {
    std::string_view line = take_until('\n', text);
    const std::string_view name = take_word(line);
    const auto *row = std::ranges::find(schedule_table, name, &ScheduleRow::name);
    if (row == schedule_table.end()) {
      if (!name.empty() && name != "device" && !name.starts_with('#'))
        warn_once(name,
                  "ignoring the unknown row '" + std::string(name) + "' of a stored schedule");
      continue;
    }
    const std::string_view number = take_word(line);
    std::uint32_t value = 0;
    if (std::from_chars(number.begin(), number.end(), value).ptr != number.end() ||
        !take_word(line).empty() || !std::has_single_bit(value) || value > row->most)
      return fail(ErrorKind::damaged, std::string(row->name) + " must be a power of two up to " +
                                          std::to_string(row->most));
    schedule.*row->value = value;
  }
  return schedule;
}

} // namespace kweld
