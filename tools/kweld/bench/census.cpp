#include "tools/kweld/bench/census.h"

#include <algorithm>
#include <array>

namespace kweld::bench {
namespace {

/// Whether no compiler would do better, or the refusal keeps no launch apart.
bool is_justified(Reason reason) {
  using enum Reason;
  return std::ranges::count(std::array{cross_item_dependence, atomic_dependence, nothing_to_gain,
                                       slower_than_parts, more_memory, promotion_conflict,
                                       promotion_ignored, no_barriers_ignored, property_trusted},
                            reason) != 0;
}

/// A refusal turns away the last launch that it names, or all if it names none. A launch that meets
/// several counts under the most frequent.
void add_refusals(Census &census, const record::ReportedSequence &sequence) {
  for (std::uint32_t launch = 0; launch < sequence.launches.size(); ++launch) {
    const record::ReportedRefusal *worst = nullptr;
    for (const record::ReportedRefusal &each : sequence.refusals)
      if ((each.refusal.launches.empty() || each.refusal.launches.back() == launch) &&
          !is_justified(each.refusal.reason) && (!worst || each.runs > worst->runs))
        worst = &each;
    if (worst && sequence.launches[launch].program)
      census.refused[std::string(text_of(worst->refusal.reason).name)] += worst->runs;
  }
}

bool grants_fast_math(const record::ReportedProgram &program) {
  return std::ranges::any_of(
      std::array{"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
                 "-cl-denorms-are-zero", "-cl-no-signed-zeros"},
      [&](const char *option) { return program.options.find(option) != std::string::npos; });
}

} // namespace

std::uint64_t Census::all_refused() const {
  std::uint64_t all = 0;
  for (const auto &[reason, count] : refused)
    all += count;
  return all;
}

Census &Census::operator+=(const Census &other) {
  launches += other.launches;
  alone += other.alone;
  for (const auto &[reason, count] : other.refused)
    refused[reason] += count;
  return *this;
}

Census take_census(const cli::LayeredRun &run) {
  Census census{.launches = run.total("kernels_submitted")};
  std::uint64_t described = 0;
  for (const record::Report &report : run.reports) {
    census.has_fast_math |= std::ranges::any_of(report.programs, grants_fast_math);
    for (const record::ReportedSequence &sequence : report.sequences) {
      const std::uint64_t kernels = std::ranges::count_if(
          sequence.launches, [](const auto &each) { return each.program.has_value(); });
      described += kernels * sequence.runs;
      census.alone += kernels == 1 ? sequence.runs : 0;
      add_refusals(census, sequence);
    }
    for (const record::ReportedBypass &bypass : report.bypasses) {
      described += bypass.count;
      census.refused[std::string(text_of(bypass.reason).name)] += bypass.count;
    }
  }
  if (described < census.launches)
    census.refused["unexplained"] = census.launches - described;
  return census;
}

} // namespace kweld::bench
