#pragma once

#include "runtime/execute/observer.h"
#include "runtime/model/profile.h"
#include "runtime/record/report.h"

#include <chrono>

// Gathers this process's report. Every call may come from any thread.

namespace kweld::record {

/// Whether `kweld explain` asked for the sequences.
bool describes_sequences();

/// Counts a launch of the kernel `name` that could not even be recorded. If the sequences are
/// described, it gives a number for `time_bypass`, which is to be called when the launch has ended.
std::optional<std::size_t> note_refusal(Reason reason, const std::string &name,
                                        std::string_view detail = {});
void time_bypass(std::size_t bypass, std::chrono::steady_clock::time_point issued);

/// Once, if such launches have lost fusion: says what the user can do.
void warn_of_unknown_binaries();

struct IssuedBatch {
  const Dispatch &dispatch;
  std::span<const StepReport> steps;
  /// Empty unless its steps were timed.
  std::span<const StepTimes> times;
  const Profile &profile;
  /// What it was cut for.
  std::string_view cause;
  /// Those that its plan does not list, since they arose as it was issued.
  std::span<const Refusal> refusals;
};

/// `issued` is when its first command was about to be.
void note_batch(const IssuedBatch &batch, std::chrono::steady_clock::time_point issued);

void note_verification(const Verification &verification);

/// Leaves an empty report in KWELD_REPORT_DIR, if that is set, and later fills it in.
void begin_report();
void write_report(bool is_final);

} // namespace kweld::record
