#include "tools/kweld/layered/obstacles.h"

#include "runtime/config/settings.h"
#include "tools/kweld/bench/harness.h"
#include "tools/kweld/json.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

namespace kweld::cli {
namespace {

using record::Report;
using record::ReportedSequence;

constexpr std::size_t most_places = 3;

constexpr ReasonText one_off{
    "no_loop", "the sequence ran once, and kweld run fuses only what repeats",
    "Set KWELD_COMPILE=blocking to fuse it all the same; the first run waits for the compiler"};

/// For a launch that a call of the program's leaves alone in its batch.
constexpr std::string_view alone = "this call follows a single launch, which has none to fuse with";
constexpr std::pair<std::string_view, std::string_view> advice_for_calls[] = {
    {"clFinish", "Call it only where the host needs a result, or set KWELD_DEFER_FINISH=1"},
    {"clFlush", "Flush after several launches, not after each"},
    {"clWaitForEvents", "Wait only where the host needs a result"},
    {"clGetEvent", "Ask about the events after the last launch, not after each"},
    {"clEnqueueNDRangeKernel", "The launch that follows cannot be held: remove its obstacle"},
    {"clEnqueueMarker", "Use an in-order queue, and wait for no user event"},
    {"clEnqueueBarrier", "Use an in-order queue, and wait for no user event"},
    {"zeEventHostSynchronize", "Wait only where the host needs a result"},
    {"zeCommandListHostSynchronize", "Wait only where the host needs a result"},
    {"zeEventQuery", "Ask about the events after the last launch, not after each"},
    {"zeCommandListAppendLaunchKernel",
     "The launch that follows cannot be held: remove its obstacle"},
    {"", "Move the call before or after a run of launches, or make it less often"}};

std::string advice_for_call(std::string_view call) {
  if (call == "clFinish" && settings().defer_finish)
    return "Call it only where the host needs a result. KWELD_DEFER_FINISH cannot help with a "
           "second queue, memory that the host sees, callbacks or printf";
  return std::string(std::ranges::find_if(advice_for_calls, [&](const auto &each) {
                       return call.starts_with(each.first);
                     })->second);
}

/// The options that change what a kernel computes.
std::string math_options(const std::string &options) {
  std::vector<std::string> found;
  std::istringstream words(options);
  for (std::string word; words >> word;)
    if ((word.starts_with("-cl-") || word.starts_with("-ze-")) && !word.starts_with("-cl-std") &&
        word != "-cl-kernel-arg-info")
      found.push_back(word);
  return joined(found, " ");
}

std::string place_of(const Refusal &refusal, const std::string &line) {
  std::vector<std::string> parts;
  if (!refusal.kernels.empty())
    parts.push_back("'" + joined(refusal.kernels, "' and '") + "'");
  if (!refusal.buffer.empty())
    parts.push_back("buffer '" + refusal.buffer + "'");
  if (!refusal.detail.empty())
    parts.push_back(refusal.detail);
  if (!refusal.location.empty())
    parts.push_back("at " + refusal.location);
  return joined(parts, ", ") + (line.empty() ? "" : ": " + line);
}

/// One such launch, as at a program's start or end, is no obstacle.
std::uint64_t launches_alone(const Report &report, const std::string &call) {
  std::uint64_t launches = 0;
  for (const ReportedSequence &sequence : report.sequences)
    for (const auto &[cause, count] : sequence.endings)
      launches += sequence.launches.size() == 1 && cause == call ? count : 0;
  return launches;
}

class Ranking {
public:
  explicit Ranking(const KernelLabels &labels) : labels_(labels) {}

  void add(const Report &report) {
    for (const ReportedSequence &sequence : report.sequences) {
      const double refused = add_refusals(report, sequence);
      add_endings(report, sequence);
      if (sequence.launches_saved > 0 && is_one_off(report, sequence))
        charge(one_off, kernels_of(report, sequence),
               std::max(static_cast<double>(sequence.nanoseconds) - refused, 0.0));
    }
    for (const auto &[reason, name, detail, count, nanoseconds] : report.bypasses)
      charge(text_of(reason), place_of({.kernels = {name}, .detail = detail}, ""),
             static_cast<double>(nanoseconds));
  }

  /// For a refusal that was counted, but whose launches were not timed.
  void add_untimed(const ReasonText &text, std::uint64_t count) {
    if (!causes_.contains(std::string(text.name)))
      charge(text, "met " + counted(count, "time") + " outside the timed launches", 0);
  }

  [[nodiscard]] std::vector<Obstacle> obstacles(std::uint64_t all_nanoseconds) const {
    std::vector<std::pair<std::string, Cause>> ranked(causes_.begin(), causes_.end());
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const auto &each) { return each.second.nanoseconds; });
    std::vector<Obstacle> obstacles;
    obstacles.reserve(ranked.size());
    for (const auto &[name, cause] : ranked)
      obstacles.push_back({name + ", " +
                               share_in_words(std::llround(cause.nanoseconds), all_nanoseconds) +
                               ": " + cause.problem,
                           costliest(cause.places), cause.advice + "."});
    return obstacles;
  }

private:
  struct Cause {
    std::string problem;
    std::string advice;
    double nanoseconds = 0;
    std::map<std::string, double> places;
  };

  static std::vector<std::string> costliest(const std::map<std::string, double> &places) {
    std::vector<std::pair<std::string, double>> ranked(places.begin(), places.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto &each) { return each.second; });
    std::vector<std::string> texts;
    for (const auto &[place, time] : std::span(ranked).first(std::min(ranked.size(), most_places)))
      texts.push_back(time > 0 ? time_in_words(std::llround(time)) + " in " + place : place);
    if (ranked.size() > most_places)
      texts.push_back("and " + counted(ranked.size() - most_places, "more place"));
    return texts;
  }

  void charge(const ReasonText &text, const std::string &place, double nanoseconds) {
    Cause &cause = causes_[std::string(text.name)];
    cause.problem = text.problem;
    cause.advice = text.advice;
    cause.nanoseconds += nanoseconds;
    cause.places[place] += nanoseconds;
  }

  [[nodiscard]] std::string kernels_of(const Report &report, const ReportedSequence &facts) const {
    const std::string first = "'" + labels_.of(report, facts.launches.front()) + "'";
    const std::size_t more = facts.launches.size() - 1;
    return more == 0 ? first : first + " and the next " + counted(more, "launch", "launches");
  }

  /// Gives the time that it charged.
  double add_refusals(const Report &report, const ReportedSequence &sequence) {
    std::vector<std::uint32_t> all(sequence.launches.size());
    std::iota(all.begin(), all.end(), 0);
    const auto launches_of = [&](const Refusal &refusal) {
      return refusal.launches.empty() ? all : refusal.launches;
    };
    std::vector<std::uint64_t> claims(all.size());
    for (const auto &[refusal, runs] : sequence.refusals)
      for (const std::uint32_t launch : launches_of(refusal))
        claims[launch] += runs;

    double charged = 0;
    for (auto [refusal, runs] : sequence.refusals) {
      double nanoseconds = 0;
      for (const std::uint32_t launch : launches_of(refusal))
        nanoseconds += static_cast<double>(sequence.launches[launch].nanoseconds) *
                       static_cast<double>(runs) /
                       static_cast<double>(std::max(claims[launch], sequence.runs));
      const std::string line = elaborate(refusal, report, sequence, labels_);
      std::string place = place_of(refusal, line);
      if (refusal.kernels.empty())
        place.insert(0, kernels_of(report, sequence) + (place.empty() ? "" : ", "));
      charge(text_of(refusal.reason), place, nanoseconds);
      charged += nanoseconds;
    }
    return charged;
  }

  void add_endings(const Report &report, const ReportedSequence &sequence) {
    if (sequence.launches.size() > 1 || !sequence.refusals.empty())
      return;
    for (const auto &[call, count] : sequence.endings)
      if ((call.starts_with("cl") || call.starts_with("ze")) && launches_alone(report, call) > 1)
        charge({call, alone, advice_for_call(call)}, kernels_of(report, sequence),
               static_cast<double>(sequence.nanoseconds) * static_cast<double>(count) /
                   static_cast<double>(sequence.runs));
  }

  const KernelLabels &labels_;
  std::map<std::string, Cause> causes_;
};

} // namespace

std::string time_in_words(std::uint64_t nanoseconds) {
  return bench::duration_cell(static_cast<double>(nanoseconds) * 1e-9).text;
}

std::string share_in_words(std::uint64_t nanoseconds, std::uint64_t all) {
  const std::uint64_t percent = (100 * nanoseconds + all / 2) / std::max<std::uint64_t>(all, 1);
  return time_in_words(nanoseconds) + " (" + std::to_string(percent) + "%)";
}

std::vector<Obstacle> rank_obstacles(const LayeredRun &run, const KernelLabels &labels) {
  Ranking ranking(labels);
  for (const Report &report : run.reports)
    ranking.add(report);
  const Json counts = Json::parse(run.stats())["refusals"];
  for (const ReasonText &text : all_reasons())
    if (const std::string name(text.name); counts.contains(name))
      ranking.add_untimed(text, counts[name]);
  return ranking.obstacles(nanoseconds_of(run));
}

std::uint64_t nanoseconds_of(const LayeredRun &run) {
  std::uint64_t all = 0;
  for (const Report &report : run.reports) {
    for (const ReportedSequence &sequence : report.sequences)
      all += sequence.nanoseconds;
    for (const record::ReportedBypass &bypass : report.bypasses)
      all += bypass.nanoseconds;
  }
  return all;
}

/// A loop's first and last rounds may differ from the rest in which buffers they release.
bool is_one_off(const Report &report, const ReportedSequence &sequence) {
  const auto same_kernels = [&](const ReportedSequence &other) {
    return std::ranges::equal(sequence.launches, other.launches, [](const auto &a, const auto &b) {
      return a.program == b.program && a.kernel == b.kernel;
    });
  };
  return sequence.runs == 1 && settings().compile != "blocking" &&
         std::ranges::count_if(report.sequences, same_kernels) == 1;
}

std::string elaborate(Refusal &refusal, const Report &report, const ReportedSequence &sequence,
                      const KernelLabels &labels) {
  if (refusal.launches.empty())
    return "";
  refusal.kernels.clear();
  for (const std::uint32_t launch : refusal.launches)
    refusal.kernels.push_back(labels.of(report, sequence.launches[launch]));
  const auto number = sequence.launches[refusal.launches.back()].program;
  if (!number)
    return "";
  const record::ReportedProgram &program = report.programs[*number];
  if (refusal.reason == Reason::relaxed_math && refusal.detail.empty())
    if (const std::string options = math_options(program.options); !options.empty())
      refusal.detail = "built with " + options;
  if (!refusal.location.starts_with("<source>:"))
    return "";
  return source_line(program.source,
                     std::strtoul(&refusal.location[refusal.location.rfind(':') + 1], nullptr, 10));
}

} // namespace kweld::cli
