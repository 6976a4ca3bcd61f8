#include "runtime/record/journal.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/model/cost.h"
#include "runtime/model/encoding.h"
#include "support/files.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

namespace kweld::record {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t max_sequences = 1000;

/// A sequence's first run includes the driver's own compiling, so later runs speak for it.
struct Timing {
  std::uint64_t runs = 0;
  Clock::duration first{};
  Clock::duration rest{};
};

struct Journal {
  std::mutex mutex;
  std::string path;
  Report report;
  std::map<Digest, std::size_t> sequence_numbers;
  std::map<Digest, std::uint32_t> program_numbers;
  std::vector<Timing> timings;
  Clock::time_point last_completion;
};

/// Never destroyed, since a driver's thread may report a completion while the process exits.
Journal &journal() {
  static auto *const the_journal = new Journal;
  return *the_journal;
}

std::uint32_t program_number(Journal &log, const Kernel &kernel) {
  auto &programs = log.report.programs;
  const auto [entry, is_new] =
      log.program_numbers.emplace(kernel.program_digest(), programs.size());
  if (is_new) {
    const auto &units = kernel.program()->units;
    const bool is_text = units.size() == 1 && units[0].language == Language::opencl_c;
    programs.push_back({kernel.program_digest(), is_text ? units[0].code : "", units[0].options});
  }
  return entry->second;
}

ReportedLaunch report_launch(Journal &log, const Launch &launch, const LaunchShape &shape) {
  ReportedLaunch reported{launch.operation == Operation::fill ? "fill" : "copy"};
  if (launch.kernel)
    reported = {launch.kernel->name(), program_number(log, *launch.kernel)};
  reported.work_items = launch.range.global[0] * launch.range.global[1] * launch.range.global[2];
  for (const ArgumentShape &argument : shape.arguments) {
    if (argument.kind == ArgumentKind::pointer)
      reported.buffers.push_back(argument.pointer.memory);
    for (const EmbeddedShape &embedded : argument.embedded)
      reported.buffers.push_back(embedded.pointer.memory);
  }
  return reported;
}

ReportedSequence report_sequence(Journal &log, const Dispatch &dispatch) {
  const Request &request = dispatch.bound.request;
  ReportedSequence sequence;
  for (std::size_t i = 0; i < request.launches.size(); ++i)
    sequence.launches.push_back(
        report_launch(log, dispatch.batch.launches[i], request.launches[i]));
  for (std::size_t i = 0; i < request.memories.size(); ++i)
    sequence.buffers.push_back({dispatch.bound.memories[i]->size(), request.memories[i].dead});
  return sequence;
}

std::uint64_t bytes_saved_by(const Step &step, const Dispatch &dispatch) {
  return std::max<std::int64_t>(dispatch.numbers[step.fused->bytes_saved], 0);
}

void report_steps(ReportedSequence &sequence, const IssuedBatch &batch) {
  const Plan &plan = batch.dispatch.plan;
  sequence.refusals = plan.refusals;
  sequence.dumps = plan.dumps;
  sequence.steps.clear();
  for (std::size_t i = 0; i < batch.steps.size(); ++i) {
    const Step &step = plan.steps[i];
    if (!batch.steps[i].fused) {
      sequence.steps.push_back({step.launches});
      continue;
    }
    const Work saved{static_cast<double>(step.launches.size() - 1),
                     static_cast<double>(bytes_saved_by(step, batch.dispatch))};
    sequence.steps.push_back({step.launches, true, step.fused->internalized, step.fused->written,
                              step.fused->dumps,
                              static_cast<std::uint64_t>(1e9 * seconds_of(saved, batch.profile)),
                              batch.times.empty() ? std::nullopt : std::optional(batch.times[i])});
  }
}

void add_run(ReportedSequence &sequence, const IssuedBatch &batch) {
  const auto &[dispatch, steps, times, profile, cause] = batch;
  ++sequence.runs;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].fused)
      continue;
    const Step &step = dispatch.plan.steps[i];
    sequence.launches_saved += step.launches.size() - 1;
    sequence.bytes_saved += bytes_saved_by(step, dispatch);
  }
  if (std::ranges::count(steps, true, &StepReport::fused) >
          std::ranges::count(sequence.steps, true, &ReportedStep::fused) ||
      std::ranges::count(sequence.steps, true, &ReportedStep::fused) == 0)
    report_steps(sequence, batch);

  auto ending = std::ranges::find(sequence.endings, cause, &ReportedEnding::cause);
  if (ending == sequence.endings.end())
    ending = sequence.endings.insert(ending, {std::string(cause)});
  ++ending->count;
}

/// A batch has the device from when it is issued, or from when the one before it is complete.
void add_time(std::size_t sequence, Clock::time_point issued) {
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  const auto now = Clock::now();
  Timing &timing = log.timings[sequence];
  (timing.runs++ == 0 ? timing.first : timing.rest) +=
      now - std::max(issued, std::exchange(log.last_completion, now));
}

std::optional<std::size_t> add_batch(const IssuedBatch &batch) {
  const Dispatch &dispatch = batch.dispatch;
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  const Digest key = plan_key(dispatch.bound.request, 0);
  auto &sequences = log.report.sequences;
  if (sequences.size() >= max_sequences && !log.sequence_numbers.contains(key)) {
    ++log.report.batches_left_out;
    return std::nullopt;
  }
  const auto [entry, is_new] = log.sequence_numbers.emplace(key, sequences.size());
  if (is_new) {
    sequences.push_back(report_sequence(log, dispatch));
    log.timings.emplace_back();
  }
  add_run(sequences[entry->second], batch);
  return entry->second;
}

} // namespace

bool describes_sequences() { return settings().explain != "off"; }

void note_refusal(Reason reason, const std::string &name) {
  count_refusal(reason);
  if (!describes_sequences() && !explains_refusals())
    return;
  const std::lock_guard lock(journal().mutex);
  auto &bypasses = journal().report.bypasses;
  auto known = std::ranges::find_if(
      bypasses, [&](const auto &each) { return each.reason == reason && each.name == name; });
  if (known == bypasses.end()) {
    known = bypasses.insert(known, {reason, name});
    explain(to_text({.reason = reason, .kernels = {name}}));
  }
  ++known->count;
}

void note_batch(const IssuedBatch &batch, Clock::time_point issued) {
  const auto sequence = add_batch(batch);
  if (!sequence || batch.steps.empty() || !batch.steps.back().last)
    return;
  // Without the callback, the sequence merely shows no time.
  std::ignore = batch.steps.back().last->on_complete(
      [number = *sequence, issued](const Result<> &) { add_time(number, issued); });
}

void note_verification(const Verification &verification) {
  const std::lock_guard lock(journal().mutex);
  Verification &total = journal().report.verification;
  total.equal += verification.equal;
  total.skipped += verification.skipped;
  for (const std::string &difference : verification.differences) {
    warn(difference);
    total.differences.push_back(difference);
  }
}

void begin_report() {
  if (settings().report_dir.empty())
    return;
  std::string path = settings().report_dir + "/XXXXXX" + report_ending;
  if (FileDescriptor(mkstemps(path.data(), static_cast<int>(std::strlen(report_ending)))))
    journal().path = std::move(path);
}

void write_report(bool is_final) {
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  if (log.path.empty())
    return;
  log.report.is_final = is_final;
  log.report.stats = to_json(current_stats());
  for (std::size_t i = 0; i < log.timings.size(); ++i) {
    const auto &[runs, first, rest] = log.timings[i];
    const std::chrono::nanoseconds each = runs > 1 ? rest / static_cast<long>(runs - 1) : first;
    log.report.sequences[i].nanoseconds = each.count() * log.report.sequences[i].runs;
  }
  // The folder is gone if this process has outlived the command that ran it.
  std::ignore = write_file_atomically(log.path, encode(log.report));
}

} // namespace kweld::record
