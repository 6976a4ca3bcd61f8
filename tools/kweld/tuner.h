#pragma once

#include "runtime/execute/schedule.h"
#include "tools/kweld/bench/frame.h"

namespace kweld::cli {

/// The kinds of kernel that have rows in the schedule table.
std::vector<std::string> tunable_kinds();

struct Tuned {
  std::string kind;
  /// Its rows' values, in the table's order.
  std::string defaults;
  std::string winner;
  double default_seconds = 0;
  double best_seconds = 0;
};

using Progress = std::function<void(const std::string &kind, std::size_t done, std::size_t total)>;

/// Times each kind's candidates on the default device, on data of its own, and puts the winners
/// in `schedule`. It throws what the API throws.
std::vector<Tuned> tune(const std::vector<std::string> &kinds, const Device &description,
                        const bench::Options &options, const Progress &progress,
                        Schedule &schedule);

} // namespace kweld::cli
