#include "tools/kweld/layered/explanation.h"

#include "tools/kweld/wording.h"

#include <algorithm>

namespace kweld::cli {
namespace {

constexpr std::size_t most_in_text = 20;

/// The shortest start of the items that the rest repeats at least twice more, or else all of them.
std::span<const std::string> period_of(std::span<const std::string> items) {
  for (std::size_t length = 1; 3 * length <= items.size(); ++length)
    if (items.size() % length == 0 &&
        std::ranges::equal(items.subspan(length), items.first(items.size() - length)))
      return items.first(length);
  return items;
}

std::string kernels_in_words(const std::vector<std::string> &labels) {
  const auto period = period_of(labels);
  const std::string text = joined(period, ", ");
  return period.size() == labels.size()
             ? text
             : text + " (" + counted(labels.size() / period.size(), "time") + ")";
}

std::string gain_in_words(const record::ReportedStep &step) {
  // A kernel that is only scheduled anew saves neither a launch nor a byte.
  const std::string text = step.predicted_nanoseconds == 0
                               ? "not predicted"
                               : "predicted to save " + time_in_words(step.predicted_nanoseconds);
  if (!step.measured)
    return text + ", not measured";
  const auto [plain, fused] = *step.measured;
  return text +
         (fused <= plain ? ", measured to save " + time_in_words(plain - fused)
                         : ", measured to lose " + time_in_words(fused - plain)) +
         " of " + time_in_words(plain);
}

std::string step_in_words(const ExplainedSequence &sequence, const record::ReportedStep &step) {
  std::vector<std::string> labels;
  labels.reserve(step.launches.size());
  for (const std::uint32_t launch : step.launches)
    labels.push_back(sequence.labels[launch]);
  const std::string kernels = kernels_in_words(labels);
  if (!step.fused)
    return "unfused: " + kernels;
  std::string text = (step.launches.size() > 1 ? "fused: " : "recompiled alone: ") + kernels;
  if (!step.structure.empty())
    text += "; " + step.structure;
  if (!step.internalized.empty())
    text += "; internalized " + joined(step.internalized, ", ", buffer_name);
  return text + "; stores to " + counted(step.written.size(), "buffer") + "; " +
         gain_in_words(step);
}

std::string headline_of(const record::ReportedSequence &facts, bool is_used,
                        std::uint64_t all_nanoseconds) {
  std::size_t issued = 0;
  for (const record::ReportedStep &step : facts.steps)
    issued += step.fused ? 1 : step.launches.size();
  const std::string text =
      counted(facts.runs, "run") + ", " + share_in_words(facts.nanoseconds, all_nanoseconds) +
      ": " + counted(facts.launches.size(), "launch", "launches") + " in " + std::to_string(issued);
  if (!is_used && facts.launches_saved > 0)
    return text + ", but kweld run leaves what runs once unfused";
  return text + "; saved " + counted(facts.launches_saved, "launch", "launches") + " and " +
         bytes_in_words(facts.bytes_saved);
}

ExplainedSequence explain_sequence(const record::Report &report, const KernelLabels &labels,
                                   const record::ReportedSequence &facts,
                                   std::uint64_t all_nanoseconds) {
  ExplainedSequence sequence{facts};
  sequence.headline = headline_of(facts, !is_one_off(report, facts), all_nanoseconds);
  for (const record::ReportedLaunch &launch : facts.launches)
    sequence.labels.push_back(labels.of(report, launch));
  for (const record::ReportedStep &step : facts.steps)
    sequence.steps.push_back(step_in_words(sequence, step));
  for (auto [refusal, runs] : facts.refusals) {
    const std::string line = elaborate(refusal, report, facts, labels);
    std::string cut = to_text(refusal) + (line.empty() ? "" : " The line: " + line);
    if (std::ranges::count(sequence.cuts, cut) == 0)
      sequence.cuts.push_back(std::move(cut));
  }
  sequence.cuts.push_back("ended by " + joined(facts.endings, ", ", [](const auto &ending) {
                            return ending.cause + " (" + counted(ending.count, "time") + ")";
                          }));
  return sequence;
}

/// Fills and copies are not among the launches that the statistics count.
std::uint64_t kernels_saved(const record::ReportedSequence &facts) {
  std::uint64_t saved = 0;
  for (const record::ReportedStep &step : facts.steps) {
    const auto kernels = std::ranges::count_if(step.launches, [&](std::uint32_t launch) {
      return facts.launches[launch].program.has_value();
    });
    saved += step.fused && kernels > 0 ? kernels - 1 : 0;
  }
  return saved;
}

std::string summary_of(const LayeredRun &run) {
  std::uint64_t internalized = run.total("buffers_internalized");
  std::uint64_t bytes = run.total("bytes_saved");
  std::uint64_t more_launches = 0;
  for (const record::Report &report : run.reports)
    for (const record::ReportedSequence &facts : report.sequences)
      if (is_one_off(report, facts)) {
        internalized -= std::min(internalized, facts.buffers_internalized);
        bytes -= std::min(bytes, facts.bytes_saved);
        more_launches += kernels_saved(facts);
      }
  const std::uint64_t launched = run.total("kernels_launched");
  const std::string under_run =
      " (" + std::to_string(launched + more_launches) + " would under kweld run)";
  return counted(run.total("kernels_submitted"), "launch", "launches") + " submitted, " +
         std::to_string(launched) + " reached the driver" + (more_launches > 0 ? under_run : "") +
         "; " + counted(internalized, "buffer") + " internalized, " + bytes_in_words(bytes) +
         " of memory traffic saved.";
}

void add_remarks(const record::Report &report, std::vector<std::string> &remarks) {
  for (const auto &[reason, name, detail, count, nanoseconds] : report.bypasses)
    remarks.push_back(to_text(Refusal{.reason = reason, .kernels = {name}, .detail = detail}) +
                      " (" + counted(count, "time") + ")");
  if (report.batches_left_out > 0)
    remarks.push_back(counted(report.batches_left_out, "batch", "batches") +
                      " of further sequences are not described.");
}

/// The program's own text must not drive the terminal.
std::string text_line(const std::string &start, std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return start + text + "\n";
}

std::string text_list(const std::string &heading, const std::vector<std::string> &items) {
  std::string text = items.empty() ? "" : "\n" + heading + "\n";
  for (const std::string &item : items)
    text += text_line("  ", item);
  return text;
}

std::string obstacles_in_text(const std::vector<Obstacle> &obstacles) {
  std::string text = obstacles.empty() ? "" : std::string("\n") + obstacles_heading + "\n";
  for (std::size_t i = 0; i < obstacles.size(); ++i) {
    text += text_line("  " + std::to_string(i + 1) + ". ", obstacles[i].headline);
    for (const std::string &place : obstacles[i].places)
      text += text_line("     ", place);
    text += text_line("     Remedy: ", obstacles[i].remedy);
  }
  return text;
}

} // namespace

std::string buffer_name(std::uint32_t buffer) { return "b" + std::to_string(buffer); }

Explanation explain_run(const std::vector<std::string> &command, const LayeredRun &run) {
  const KernelLabels labels(run.reports);
  Explanation explanation{
      .program = joined(command, " "),
      .summary = summary_of(run),
      .obstacles = rank_obstacles(run, labels),
      .matrix_products = {run.matrix_products.begin(), run.matrix_products.end()},
      .kernels = labels.notes()};
  const std::uint64_t all_nanoseconds = nanoseconds_of(run);
  for (const record::Report &report : run.reports) {
    for (const record::ReportedSequence &facts : report.sequences)
      explanation.sequences.push_back(explain_sequence(report, labels, facts, all_nanoseconds));
    add_remarks(report, explanation.remarks);
  }
  std::ranges::stable_sort(explanation.sequences, std::greater(),
                           [](const auto &sequence) { return sequence.facts.nanoseconds; });
  return explanation;
}

std::string to_text(const Explanation &explanation) {
  std::string text = text_line("", explanation.program) + explanation.summary + "\n";
  text += obstacles_in_text(explanation.obstacles);
  const std::size_t shown = std::min(explanation.sequences.size(), most_in_text);
  for (std::size_t i = 0; i < shown; ++i) {
    const ExplainedSequence &sequence = explanation.sequences[i];
    text += text_line("\nSequence " + std::to_string(i + 1) + ": ", sequence.headline);
    const auto period = period_of(sequence.steps);
    for (const std::string &step : period)
      text += text_line("  ", step);
    if (period.size() < sequence.steps.size())
      text += "  and the same " + counted(sequence.steps.size() / period.size() - 1, "more time") +
              "\n";
    for (const std::string &cut : sequence.cuts)
      text += text_line("  cut: ", cut);
  }
  if (shown < explanation.sequences.size())
    text += "\n--html shows " + counted(explanation.sequences.size() - shown, "shorter sequence") +
            " too.\n";
  text += text_list("Outside these sequences", explanation.remarks);
  text += text_list("Matrix products", explanation.matrix_products);
  text += explanation.kernels.empty() ? "" : "\nKernels\n";
  for (const KernelNote &note : explanation.kernels)
    text += text_line("  ", note.label + ": " + note.detail);
  return text;
}

} // namespace kweld::cli
