#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kweld {

enum class Reason : std::uint8_t;

enum class Counter : std::uint8_t {
#define KWELD_COUNTER(name) name,
#include "runtime/config/stats.def"
#undef KWELD_COUNTER
};

/// The process's counts at one moment.
struct Stats {
#define KWELD_COUNTER(name) std::uint64_t name = 0;
#include "runtime/config/stats.def"
#undef KWELD_COUNTER
  /// For each reason, how often a dispatched batch met it. No count is zero.
  std::map<std::string, std::uint64_t> refusals;
};

void count(Counter counter, std::uint64_t amount = 1);
/// Counts a kernel as submitted and as launched.
void count_direct_launch();
void count_refusal(Reason reason);

Stats current_stats();
/// What happened between two moments.
Stats operator-(const Stats &later, const Stats &earlier);
std::string to_json(const Stats &stats);

/// Has the file that KWELD_STATS names written when this process exits, but not by a forked
/// child. Making an engine calls this.
void write_stats_at_exit();
/// Writes that file now, if one is named.
void write_stats();

} // namespace kweld
