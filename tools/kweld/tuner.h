#pragma once

#include "runtime/execute/schedule.h"
#include "tools/kweld/bench/harness.h"

namespace kweld::cli {

/// The kinds of kernel that have rows in the schedule table.
std::vector<std::string> tunable_kinds();

/// Times the candidates of each kind, or of all if none is named, on the default device and on data
/// of its own. It puts the winners in `schedule`, draws its progress on standard error, and throws
/// what the API throws.
bench::Table tune(const std::vector<std::string> &kinds, const Device &description,
                  const bench::Options &options, Schedule &schedule);

} // namespace kweld::cli
