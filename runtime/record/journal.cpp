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

/// A launch's first run includes the driver's own compiling, so later runs speak for it.
struct Timing {
  std::uint64_t runs = 0;
  Clock::duration first{};
  Clock::duration rest{};

  void add(Clock::duration time) { (runs++ == 0 ? first : rest) += time; }
  [[nodiscard]] std::uint64_t nanoseconds_of(std::uint64_t count) const {
    return count *
           std::chrono::nanoseconds(runs > 1 ? rest / static_cast<long>(runs - 1) : first).count();
  }
};

struct Journal {
  std::mutex mutex;
  std::string path;
  Report report;
  std::map<Digest, std::size_t> sequence_numbers;
  std::map<Digest, std::uint32_t> program_numbers;
  /// For each launch of each sequence, and for each bypass.
  std::vector<std::vector<Timing>> timings;
  std::vector<Timing> bypass_timings;
  std::optional<Clock::time_point> stood_aside;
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

std::vector<Dump> dumps_of_unused(const Plan &plan) {
  std::vector<Dump> dumps = plan.dumps;
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    if (const auto &fused = plan.steps[i].fused)
      for (const auto &[name, content] : fused->dumps)
        dumps.push_back({"unused-step" + std::to_string(i + 1) + "." + name, content});
  return dumps;
}

void add_refusals(ReportedSequence &sequence, std::span<const Refusal> refusals) {
  for (const Refusal &refusal : refusals) {
    auto known = std::ranges::find_if(sequence.refusals, [&](const ReportedRefusal &each) {
      return fields_of(each.refusal) == fields_of(refusal);
    });
    if (known == sequence.refusals.end())
      known = sequence.refusals.insert(known, {refusal});
    known->runs = std::min(known->runs + 1, sequence.runs);
  }
}

void report_steps(ReportedSequence &sequence, const IssuedBatch &batch) {
  const Plan &plan = batch.dispatch.plan;
  sequence.dumps = plan.dumps;
  if (const auto &ready = batch.dispatch.ready; ready && &ready->plan != &plan)
    sequence.dumps = dumps_of_unused(ready->plan);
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
                              batch.times.empty() ? std::nullopt : std::optional(batch.times[i]),
                              step.fused->structure});
  }
}

void add_run(ReportedSequence &sequence, const IssuedBatch &batch) {
  const auto &[dispatch, steps, times, profile, cause, refusals] = batch;
  ++sequence.runs;
  add_refusals(sequence, dispatch.ready ? dispatch.ready->plan.refusals : dispatch.plan.refusals);
  add_refusals(sequence, refusals);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].fused)
      continue;
    const Step &step = dispatch.plan.steps[i];
    sequence.launches_saved += step.launches.size() - 1;
    sequence.bytes_saved += bytes_saved_by(step, dispatch);
    sequence.buffers_internalized += step.fused->internalized.size();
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

/// A command has the device from when it is issued, or from when the one before it is complete.
Clock::duration time_until_now(Journal &log, Clock::time_point issued) {
  const auto now = Clock::now();
  return now - std::max(issued, std::exchange(log.last_completion, now));
}

void time_step(std::size_t sequence, const std::vector<std::uint32_t> &launches,
               Clock::time_point issued) {
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  const Clock::duration each = time_until_now(log, issued) / std::ssize(launches);
  for (const std::uint32_t launch : launches)
    log.timings[sequence][launch].add(each);
}

/// A sequence that ran once may have waited for the driver's compiler. If a loop has the same
/// launch, the time that it takes there is the bound.
void discount_first_runs(std::vector<ReportedSequence> &sequences) {
  using Key = std::tuple<std::optional<std::uint32_t>, std::string_view, std::uint64_t>;
  std::map<Key, std::uint64_t> steady;
  for (const ReportedSequence &sequence : sequences)
    for (const ReportedLaunch &launch : sequence.launches)
      if (sequence.runs > 1) {
        std::uint64_t &longest = steady[{launch.program, launch.kernel, launch.work_items}];
        longest = std::max(longest, launch.nanoseconds / sequence.runs);
      }
  for (ReportedSequence &sequence : sequences)
    for (ReportedLaunch &launch : sequence.launches)
      if (const auto known = steady.find({launch.program, launch.kernel, launch.work_items});
          sequence.runs == 1 && known != steady.end() && known->second < launch.nanoseconds) {
        sequence.nanoseconds -= launch.nanoseconds - known->second;
        launch.nanoseconds = known->second;
      }
}

void report_times(Journal &log) {
  for (std::size_t i = 0; i < log.timings.size(); ++i) {
    ReportedSequence &sequence = log.report.sequences[i];
    sequence.nanoseconds = 0;
    for (std::size_t j = 0; j < sequence.launches.size(); ++j)
      sequence.nanoseconds += sequence.launches[j].nanoseconds =
          log.timings[i][j].nanoseconds_of(sequence.runs);
  }
  discount_first_runs(log.report.sequences);
  for (std::size_t i = 0; i < log.bypass_timings.size(); ++i) {
    ReportedBypass &bypass = log.report.bypasses[i];
    bypass.nanoseconds = bypass.reason == Reason::unknown_extension && log.stood_aside
                             ? std::chrono::nanoseconds(Clock::now() - *log.stood_aside).count()
                             : log.bypass_timings[i].nanoseconds_of(bypass.count);
  }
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
    log.timings.emplace_back(dispatch.batch.launches.size());
  }
  add_run(sequences[entry->second], batch);
  return entry->second;
}

} // namespace

bool describes_sequences() { return settings().explain != "off"; }

std::optional<std::size_t> note_refusal(Reason reason, const std::string &name,
                                        std::string_view detail) {
  count_refusal(reason);
  if (!describes_sequences() && !explains_refusals())
    return std::nullopt;
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  auto &bypasses = log.report.bypasses;
  auto known = std::ranges::find_if(bypasses, [&](const auto &each) {
    return each.reason == reason && each.name == name && each.detail == detail;
  });
  if (known == bypasses.end()) {
    known = bypasses.insert(known, {reason, name, std::string(detail)});
    log.bypass_timings.emplace_back();
    explain(to_text({.reason = reason, .kernels = {name}, .detail = known->detail}));
  }
  ++known->count;
  if (reason == Reason::unknown_extension)
    log.stood_aside = Clock::now();
  return describes_sequences() ? std::optional<std::size_t>(known - bypasses.begin())
                               : std::nullopt;
}

void time_bypass(std::size_t bypass, Clock::time_point issued) {
  Journal &log = journal();
  const std::lock_guard lock(log.mutex);
  log.bypass_timings[bypass].add(time_until_now(log, issued));
}

void warn_of_unknown_binaries() {
  const ReasonText &text = text_of(Reason::unknown_binary);
  const std::uint64_t launches = current_stats().refusals[std::string(text.name)];
  if (launches > 1)
    warn_once("unknown binaries",
              std::string(text.name) + ": " + std::to_string(launches) +
                  " launches ran unfused, since " + std::string(text.problem) + ". " +
                  std::string(text.advice) +
                  ". If `kweld run` keeps that cache, `kweld cache clear` does so. A program that "
                  "ships only binaries cannot be fused.");
}

void note_batch(const IssuedBatch &batch, Clock::time_point issued) {
  const auto sequence = add_batch(batch);
  // Without its callback, a step merely shows no time.
  for (std::size_t i = 0; sequence && i < batch.steps.size(); ++i)
    if (const DriverEventPtr &last = batch.steps[i].last)
      std::ignore =
          last->on_complete([number = *sequence, launches = batch.dispatch.plan.steps[i].launches,
                             issued](const Result<> &) { time_step(number, launches, issued); });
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
  report_times(log);
  // The folder is gone if this process has outlived the command that ran it.
  std::ignore = write_file_atomically(log.path, encode(log.report));
}

} // namespace kweld::record
