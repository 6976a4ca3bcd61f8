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
#include <mutex>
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

struct Tally {
  std::array<std::atomic<std::uint64_t>, counter_fields.size()> counters{};
  std::array<std::atomic<std::uint64_t>, 256> reasons{};
  std::atomic<std::uint64_t> direct_launches{0};
  std::mutex mutex;
  std::map<std::string, std::uint64_t, std::less<>> other_reasons;
  /// Where the process was when it started counting: it may change folder before it exits.
  std::string folder;
};

Tally &tally() {
  // Never destroyed: counting goes on while the process exits.
  static auto &counts = *new Tally;
  return counts;
}

std::string stats_path() {
  const std::string &path = settings().stats_file;
  return path.starts_with('/') || tally().folder.empty() ? path : tally().folder + "/" + path;
}

} // namespace

void count(Counter counter, std::uint64_t amount) {
  tally().counters[static_cast<std::size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
}

void count_direct_launch() { tally().direct_launches.fetch_add(1, std::memory_order_relaxed); }

void count_refusal(Reason reason) {
  tally().reasons[static_cast<std::size_t>(reason)].fetch_add(1, std::memory_order_relaxed);
}

void count_refusal(std::string_view reason, std::uint64_t amount) {
  const std::lock_guard lock(tally().mutex);
  auto &reasons = tally().other_reasons;
  const auto known = reasons.find(reason);
  (known != reasons.end() ? known->second : reasons[std::string(reason)]) += amount;
}

Stats current_stats() {
  Tally &counts = tally();
  Stats stats;
  for (std::size_t i = 0; i < counter_fields.size(); ++i)
    stats.*counter_fields[i].member = counts.counters[i];
  const std::uint64_t direct = counts.direct_launches;
  stats.kernels_submitted += direct;
  stats.kernels_launched += direct;
  const std::lock_guard lock(counts.mutex);
  stats.refusals.insert(counts.other_reasons.begin(), counts.other_reasons.end());
  for (std::size_t i = 0; i < all_reasons().size(); ++i)
    stats.refusals[std::string(all_reasons()[i].name)] += counts.reasons[i];
  std::erase_if(stats.refusals, [](const auto &refusal) { return refusal.second == 0; });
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
    std::array<char, 4096> folder{};
    if (getcwd(folder.data(), folder.size()))
      tally().folder = folder.data();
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
