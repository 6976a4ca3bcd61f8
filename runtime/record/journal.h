#pragma once

#include "runtime/execute/observer.h"
#include "runtime/model/profile.h"
#include "runtime/record/report.h"

#include <chrono>

// Gathers this process's report. Every call may come from any thread.

namespace kweld::record {

/// Whether `kweld explain` asked for the sequences.
bool describes_sequences();

/// Counts a launch of the kernel `name` that could not even be recorded.
void note_refusal(Reason reason, const std::string &name);

struct IssuedBatch {
  const Dispatch &dispatch;
  std::span<const StepReport> steps;
  /// Empty unless its steps were timed.
  std::span<const StepTimes> times;
  const Profile &profile;
  /// What it was cut for.
  std::string_view cause;
};

/// `issued` is when its first command was about to be.
void note_batch(const IssuedBatch &batch, std::chrono::steady_clock::time_point issued);

void note_verification(const Verification &verification);

/// Leaves an empty report in KWELD_REPORT_DIR, if that is set, and later fills it in.
void begin_report();
void write_report(bool is_final);

} // namespace kweld::record
