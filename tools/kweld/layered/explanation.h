#pragma once

#include "tools/kweld/layered/obstacles.h"

// What `kweld explain` says, apart from how it is shown.

namespace kweld::cli {

struct ExplainedSequence {
  record::ReportedSequence facts;
  /// One for each launch. No two kernels share one.
  std::vector<std::string> labels;
  /// Such as "52 runs, 130 ms (91%): 26 launches in 1; saved 1300 launches and 9.5 GiB".
  std::string headline;
  /// One for each step.
  std::vector<std::string> steps;
  /// Why launches stay apart, and why the batch ended where it did.
  std::vector<std::string> cuts;
};

struct Explanation {
  std::string program;
  std::string summary;
  /// The costliest first.
  std::vector<Obstacle> obstacles;
  /// The longest first.
  std::vector<ExplainedSequence> sequences;
  std::vector<std::string> remarks;
  std::vector<std::string> matrix_products;
  std::vector<KernelNote> kernels;
};

inline constexpr const char *obstacles_heading =
    "Why it is not faster, by the time of the launches kept apart";

Explanation explain_run(const std::vector<std::string> &command, const LayeredRun &run);

std::string to_text(const Explanation &explanation);
/// One page that needs no other file, and runs no script.
std::string to_html(const Explanation &explanation);

std::string buffer_name(std::uint32_t buffer);

} // namespace kweld::cli
