#pragma once

#include "tools/kweld/layered/kernel_labels.h"

// The answer to "why is it not faster, and what can I do?"

namespace kweld::cli {

/// One reason why launches ran apart.
struct Obstacle {
  /// Such as "uses_printf, 61.0 ms (43%): the kernel calls printf, ...".
  std::string headline;
  /// Where it arose, the costliest first: kernels, and their option, built-in or source line.
  std::vector<std::string> places;
  std::string remedy;
};

/// Ranked by the time of the launches that each keeps apart. A launch that meets several divides
/// its time among them.
std::vector<Obstacle> rank_obstacles(const LayeredRun &run, const KernelLabels &labels);

std::string time_in_words(std::uint64_t nanoseconds);
/// Such as "61.0 ms (43%)".
std::string share_in_words(std::uint64_t nanoseconds, std::uint64_t all);

/// The time that all launches had the device.
std::uint64_t nanoseconds_of(const LayeredRun &run);

/// Whether `kweld run` would leave it unfused, because it is no part of a loop.
bool is_one_off(const record::Report &report, const record::ReportedSequence &sequence);

/// Gives it the kernels' labels, and the build options if it is they that matter. Returns the
/// source line that it points at, if any.
std::string elaborate(Refusal &refusal, const record::Report &report,
                      const record::ReportedSequence &sequence, const KernelLabels &labels);

} // namespace kweld::cli
