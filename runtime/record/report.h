#pragma once

#include "runtime/model/plan.h"
#include "runtime/record/trials/verification.h"
#include "support/digest.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What each process under `kweld run` tells it. A report passes, encoded, between a layer and the
// command of the same build, and is deleted once read.

namespace kweld::record {

/// An empty file with this ending shows that a process loaded the layer, even if it is killed.
inline constexpr const char *report_ending = ".report";

struct ReportedProgram {
  Digest digest;
  /// Empty for SPIR-V.
  std::string source;
  std::string options;
};

struct ReportedLaunch {
  /// A kernel's name, or "fill" or "copy", which have no program.
  std::string kernel;
  std::optional<std::uint32_t> program;
  std::uint64_t work_items = 0;
  std::vector<std::uint32_t> buffers;
  /// In all runs. The launches of one step divide its time evenly.
  std::uint64_t nanoseconds = 0;
};

struct ReportedBuffer {
  std::uint64_t bytes = 0;
  bool released = false;
};

struct ReportedStep {
  std::vector<std::uint32_t> launches;
  bool fused = false;
  std::vector<std::uint32_t> internalized;
  std::vector<std::uint32_t> written;
  std::vector<Dump> dumps;
  /// What the cost model expects fusing to save in one run, and what that run took.
  std::uint64_t predicted_nanoseconds = 0;
  std::optional<StepTimes> measured;
  std::string structure;
};

/// One that names no launches is of the whole sequence.
struct ReportedRefusal {
  Refusal refusal;
  std::uint64_t runs = 0;
};

/// How often a sequence ended for one cause, such as a call of clFinish.
struct ReportedEnding {
  std::string cause;
  std::uint64_t count = 0;
};

/// All the batches that made one request. The steps are those of its best run; the figures are
/// sums.
struct ReportedSequence {
  std::vector<ReportedLaunch> launches;
  std::vector<ReportedBuffer> buffers;
  std::vector<ReportedStep> steps;
  std::vector<ReportedRefusal> refusals;
  std::vector<ReportedEnding> endings;
  std::uint64_t runs = 0;
  std::uint64_t nanoseconds = 0;
  std::uint64_t launches_saved = 0;
  std::uint64_t bytes_saved = 0;
  std::uint64_t buffers_internalized = 0;
  std::vector<Dump> dumps;
};

/// Launches that were never recorded, or the function that made the layer stand aside.
struct ReportedBypass {
  Reason reason = Reason::unknown_binary;
  std::string name;
  std::string detail;
  std::uint64_t count = 0;
  /// Of the launches, or of the whole process since that function was called.
  std::uint64_t nanoseconds = 0;
};

struct Report {
  /// False if the process never reached its exit handlers, so that its last moments are missing.
  bool is_final = false;
  /// JSON.
  std::string stats;
  std::vector<ReportedProgram> programs;
  std::vector<ReportedSequence> sequences;
  /// Batches of sequences past the limit on those described.
  std::uint64_t batches_left_out = 0;
  std::vector<ReportedBypass> bypasses;
  Verification verification;
};

} // namespace kweld::record
