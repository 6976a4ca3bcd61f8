#pragma once

#include "tools/kweld/bench/frame.h"

namespace kweld::bench {

/// A program's runs with the layer and without.
struct ProgramRace {
  struct Side {
    /// Of the whole process, and what it printed on a line "seconds S", if it did.
    Samples process;
    Samples own;
    /// All else that its last run printed.
    std::string output;

    [[nodiscard]] const Samples &seconds() const { return own.empty() ? process : own; }
  };

  Side plain;
  /// With nothing in kweld's cache, and with every plan there.
  Side cold;
  Side warm;
  std::uint64_t kernels_submitted = 0;
  std::uint64_t kernels_launched = 0;
};

/// What becomes of the caches that drivers and libraries keep under XDG_CACHE_HOME.
enum class OtherCaches : std::uint8_t {
  /// They are left as they are, since a program may keep its data there.
  shared,
  /// The warm side has its own. Each cold run starts from a copy of the plain side's.
  apart,
};

/// The three take turns.
Result<ProgramRace> race_program(const std::vector<std::string> &command, int rounds,
                                 OtherCaches other_caches);

/// What `kweld bench -- PROGRAM` prints.
Result<Table> time_program(const std::vector<std::string> &command, const Options &options);

} // namespace kweld::bench
