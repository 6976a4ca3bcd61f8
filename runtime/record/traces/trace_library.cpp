#include "runtime/record/traces/trace_library.h"

#include "runtime/compile/default_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/execute/plan_cache.h"
#include "runtime/model/cost.h"
#include "runtime/model/encoding.h"
#include "runtime/model/profile.h"

#include <map>

namespace kweld::record {
namespace {

constexpr std::size_t max_traces = 2048;
constexpr std::size_t max_listed = max_traces / 2;
constexpr std::size_t max_for_a_program = 256;
/// Loading a plan takes milliseconds, so only the hottest are loaded before they are seen.
constexpr std::size_t max_preloaded_for_a_program = 8;
constexpr std::size_t max_preloaded = 32;
constexpr Nanoseconds min_stored_hotness = 2'000'000;

/// Only a launch's largest buffer is counted.
constexpr double buffers_of_a_launch = 3;
constexpr Nanoseconds ceiling_of_a_launch = 100'000;
constexpr std::uint64_t ceiling_over_estimate = 16;
constexpr std::chrono::milliseconds sharing_interval{10};
constexpr std::chrono::seconds longest_saving_interval{64};

std::uint64_t hash_of(std::span<const std::uint32_t> signatures) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(signatures.data()), signatures.size_bytes()});
}

bool is_worth_storing(const TraceRecord &record) {
  return !record.preload_hints.empty() || record.hotness >= min_stored_hotness;
}

} // namespace

TraceLibrary::TraceLibrary(std::shared_ptr<Engine> engine, bool replays)
    : engine_(std::move(engine)), replays_(replays),
      ns_per_byte_(1e9 * seconds_of({.bytes = buffers_of_a_launch}, profile_of(engine_->device()))),
      timer_(engine_->context()) {}

/// The number is that of the record's encoding, and of the way in which signatures are made.
Digest TraceLibrary::key_of(std::uint64_t program) const {
  const PlanCache &plans = engine_->plans();
  return digest_of("traces 1 " + encode(program) + encode(plans.device_digest()) +
                   encode(plans.compiler_digest()) + encode(settings().relaxed_math) +
                   settings().exclude);
}

void TraceLibrary::open(std::uint64_t program) {
  if (!opened_.insert(program).second)
    return;
  auto records = default_compiler()->load<std::vector<TraceRecord>>(key_of(program));
  if (!records)
    return;
  const std::size_t limit = std::min(preloaded_ + max_preloaded_for_a_program, max_preloaded);
  for (TraceRecord &record : *records) {
    if (record.signatures.empty() || record.signatures.size() > max_request_launches)
      continue;
    Trace &trace = add(program, record.signatures);
    trace.restore(std::move(record));
    if (replays_ && trace.is_worth_loading() && preloaded_ < limit)
      preload(trace);
    if (trace.wanted || trace.has_plan())
      list(trace);
  }
}

void TraceLibrary::preload(Trace &trace) {
  ++preloaded_;
  trace.wanted = true;
  for (const PreloadHint &hint : trace.record.preload_hints)
    if (const auto request = decode<Request>(hint.request);
        request && request->values_size == hint.sample.size())
      engine_->plans().preload(*request, hint.sample, trace.replay.demand);
}

void TraceLibrary::close() {
  share_out(Clock::now());
  save();
}

void TraceLibrary::save() {
  timer_.collect();
  std::map<std::uint64_t, std::vector<TraceRecord>> by_program;
  for (const auto &[hash, trace] : traces_) {
    const bool newly_attempted =
        trace->replay.demand->compiled && !std::exchange(trace->record.attempted, true);
    if ((std::exchange(trace->changed, false) || newly_attempted) &&
        is_worth_storing(trace->record))
      by_program.try_emplace(trace->program);
  }
  for (const auto &[hash, trace] : traces_)
    if (const auto stored = by_program.find(trace->program);
        stored != by_program.end() && is_worth_storing(trace->record))
      stored->second.push_back(trace->record);

  for (auto &[program, records] : by_program) {
    std::ranges::sort(records, std::greater(), &TraceRecord::latest_hotness);
    records.resize(std::min(records.size(), max_for_a_program));
    save_in_background({key_of(program), engine_->plans().compiler_digest(), "traces",
                        "the loops that begin in a program", encode(records)});
  }
}

std::span<Trace *const> TraceLibrary::starting_with(std::uint32_t signature) const {
  const auto found = listed_.find(signature);
  return found == listed_.end() ? std::span<Trace *const>() : found->second;
}

Trace &TraceLibrary::trace_of(const History &history, Position start, std::size_t count) {
  signatures_.resize(count);
  std::uint64_t program = 0;
  for (std::size_t i = 0; i < count; ++i) {
    signatures_[i] = history.signature(start + i, start);
    program = program != 0 ? program : history[start + i].program;
  }
  return add(program, signatures_);
}

Trace &TraceLibrary::add(std::uint64_t program, std::span<const std::uint32_t> signatures) {
  const std::uint64_t hash = hash_of(signatures);
  if (const auto known = traces_.find(hash); known != traces_.end())
    return *known->second;
  if (traces_.size() >= max_traces)
    forget_cold_traces();
  const auto &trace = traces_[hash] = std::make_shared<Trace>();
  trace->program = program;
  trace->record.signatures.assign(signatures.begin(), signatures.end());
  return *trace;
}

void TraceLibrary::forget_cold_traces() {
  std::vector<std::pair<Nanoseconds, std::uint64_t>> unlisted;
  for (const auto &[hash, trace] : traces_)
    if (!trace->listed)
      unlisted.emplace_back(trace->record.hotness + trace->claim, hash);
  std::ranges::sort(unlisted);
  for (const auto &[hotness, hash] : std::span(unlisted).first(unlisted.size() / 2))
    traces_.erase(hash);
}

void TraceLibrary::list(Trace &trace) {
  if (!replays_ || trace.listed || listed_count_ == max_listed)
    return;
  // It may have been forgotten while it waited for its share.
  auto &owner = traces_[hash_of(trace.record.signatures)];
  if (owner && owner->listed)
    return;
  owner = trace.shared_from_this();
  trace.listed = true;
  ++listed_count_;
  listed_[trace.record.signatures.front()].push_back(&trace);
}

Nanoseconds TraceLibrary::ceiling(std::size_t launches, std::uint64_t bytes) const {
  return launches * ceiling_of_a_launch + ceiling_over_estimate * estimate(bytes);
}

/// The time since the last sharing belongs to what came before this: a host that waits for the
/// device does so after the launches.
void TraceLibrary::note_occurrence(Trace &trace, Nanoseconds ceiling, Clock::time_point now) {
  ++trace.occurrences;
  if (now - shared_out_at_ >= sharing_interval) {
    const Nanoseconds own = std::min(claimed_, ceiling);
    claimed_ -= own;
    share_out(now);
    claimed_ = own;
  }
  if (trace.claim == 0)
    claimants_.push_back(trace.shared_from_this());
  trace.claim += ceiling;
}

void TraceLibrary::share_out(Clock::time_point now) {
  const auto elapsed = static_cast<double>((now - std::exchange(shared_out_at_, now)).count());
  for (const auto &trace : claimants_)
    claimed_ = std::max(claimed_, trace->claim);
  const double share = std::min(1.0, elapsed / static_cast<double>(std::exchange(claimed_, 0) + 1));
  for (const auto &trace : std::exchange(claimants_, {})) {
    trace->add_hotness(
        static_cast<Nanoseconds>(share * static_cast<double>(std::exchange(trace->claim, 0))));
    if (trace->wanted && trace->program != 0)
      list(*trace);
  }
  // A program may be killed, or never end.
  if (now - saved_at_ < saving_interval_)
    return;
  saved_at_ = now;
  saving_interval_ = std::min<Clock::duration>(2 * saving_interval_, longest_saving_interval);
  save();
}

} // namespace kweld::record
