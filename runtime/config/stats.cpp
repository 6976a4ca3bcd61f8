#include "runtime/config/stats.h"

#include "runtime/config/settings.h"
#include "runtime/model/refusal.h"
#include "support/warnings.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace kweld {
namespace {

struct CounterField {
  std::string_view name;
  std::uint64_t Stats::*member;
};

constexpr std::array counter_fields{
#define KWELD_COUNTER(name) CounterField{#name, &Stats::name},
#include "runtime/config/stats.def"
#undef KWELD_COUNTER
};

// None of these is ever destroyed: counting goes on while the process exits.
std::array<std::atomic<std::uint64_t>, counter_fields.size()> counter_totals{};
std::array<std::atomic<std::uint64_t>, 256> refusal_totals{};
std::atomic<std::uint64_t> direct_launches{0};
/// Where the process was when it started counting: it may change folder before it exits.
const char *starting_folder = nullptr;

std::string stats_path() {
  const std::string &path = settings().stats_file;
  return path.starts_with('/') || !starting_folder ? path : starting_folder + ("/" + path);
}

} // namespace

void count(Counter counter, std::uint64_t amount) {
  counter_totals[static_cast<std::size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
}

void count_direct_launch() { direct_launches.fetch_add(1, std::memory_order_relaxed); }

void count_refusal(Reason reason) {
  refusal_totals[static_cast<std::size_t>(reason)].fetch_add(1, std::memory_order_relaxed);
}

Stats current_stats() {
  Stats stats;
  for (std::size_t i = 0; i < counter_fields.size(); ++i)
    stats.*counter_fields[i].member = counter_totals[i];
  const std::uint64_t direct = direct_launches;
  stats.kernels_submitted += direct;
  stats.kernels_launched += direct;
  for (std::size_t i = 0; i < all_reasons().size(); ++i)
    if (const std::uint64_t times = refusal_totals[i])
      stats.refusals.emplace(all_reasons()[i].name, times);
  return stats;
}

Stats operator-(const Stats &later, const Stats &earlier) {
  Stats change = later;
  for (const CounterField &field : counter_fields)
    change.*field.member -= earlier.*field.member;
  for (const auto &[reason, times] : earlier.refusals)
    change.refusals[reason] -= times;
  std::erase_if(change.refusals, [](const auto &entry) { return entry.second == 0; });
  return change;
}

std::string to_json(const Stats &stats) {
  // Every name is an identifier of ours, so none needs escaping.
  std::string json = "{\n";
  for (const CounterField &field : counter_fields)
    json.append("  \"").append(field.name) += "\": " + std::to_string(stats.*field.member) + ",\n";
  json += "  \"refusals\": {";
  for (const auto &[reason, times] : stats.refusals)
    json += (json.ends_with('{') ? "\"" : ", \"") + reason + "\": " + std::to_string(times);
  return json + "}\n}\n";
}

void write_stats_at_exit() {
  static const pid_t owner = [] {
    starting_folder = getcwd(nullptr, 0);
    std::atexit([] {
      if (getpid() == owner)
        write_stats();
    });
    return getpid();
  }();
}

void write_stats() {
  if (settings().stats_file.empty())
    return;
  const std::string path = stats_path();
  std::FILE *file = std::fopen(path.c_str(), "we");
  const bool written = file && std::fputs(to_json(current_stats()).c_str(), file) >= 0;
  if (!file || std::fclose(file) != 0 || !written)
    warn("KWELD_STATS: cannot write " + path + ": " + std::strerror(errno));
}

} // namespace kweld
