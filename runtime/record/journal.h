#pragma once

#include "runtime/execute/observer.h"
#include "runtime/record/report.h"

#include <chrono>

// Gathers this process's report. Every call may come from any thread.

namespace kweld::record {

/// Whether `kweld explain` asked for the sequences.
bool describes_sequences();

/// Counts a launch of the kernel `name` that could not even be recorded.
void note_refusal(Reason reason, const std::string &name);
/// `cause` is what the batch was cut for, and `issued` when its first command was about to be.
void note_batch(const Dispatch &dispatch, std::span<const StepReport> steps, std::string_view cause,
                std::chrono::steady_clock::time_point issued);
void note_verification(const Verification &verification);

/// Leaves an empty report in KWELD_REPORT_DIR, if that is set, and later fills it in.
void begin_report();
void write_report(bool is_final);

} // namespace kweld::record
