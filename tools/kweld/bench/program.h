#pragma once

#include "tools/kweld/bench/census.h"
#include "tools/kweld/bench/harness.h"

#include <set>

namespace kweld::bench {

/// A program's runs with the layer and without.
struct ProgramRuns {
  struct Side {
    /// Of the whole process, and what it printed on a line "seconds S", if it did.
    Samples process;
    Samples own;
    Samples peak_bytes;
    /// All else that its runs printed, the untimed ones included.
    std::set<std::string> outputs;

    [[nodiscard]] const Samples &seconds() const { return own.empty() ? process : own; }
  };

  Side plain;
  /// With nothing in kweld's cache, and with every plan there.
  Side cold;
  Side warm;
  /// Empty unless the rules have such a form.
  Side by_hand;
  /// Of the last warm run.
  std::uint64_t kernels_submitted = 0;
  std::uint64_t kernels_launched = 0;
  /// Empty unless the rules ask for it.
  Census census;
};

struct SampleRules {
  std::uint64_t fewest_rounds = 1;
  /// Rounds past the fewest are run until all together have taken half a minute.
  std::uint64_t most_rounds = 1;
  /// Gives each side its own caches of drivers and libraries, and lets no process that a run left
  /// behind disturb the next. Not for a program that may keep data under XDG_CACHE_HOME.
  bool isolated = false;
  /// The seconds that one run may take. 0 is no limit.
  unsigned time_limit = 0;
  /// Adds a last run, as under `kweld explain`, to see why launches stay apart.
  bool takes_census = false;
  /// Runs without kweld in each round, as the ceiling.
  std::vector<std::string> by_hand;
};

/// The three take turns.
Result<ProgramRuns> sample_program(const std::vector<std::string> &command,
                                   const SampleRules &rules);

/// What `kweld bench -- PROGRAM` prints.
Result<Table> time_program(const std::vector<std::string> &command, const Options &options);

} // namespace kweld::bench
