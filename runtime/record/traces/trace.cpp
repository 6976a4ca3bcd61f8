#include "runtime/record/traces/trace.h"

#include "runtime/model/encoding.h"

namespace kweld::record {
namespace {

/// What a trace must have cost before its plan is compiled, over all runs; before a stored plan is
/// loaded, in this one; and before compiling may go on after the program.
constexpr Nanoseconds hotness_to_compile = 250'000'000;
constexpr Nanoseconds hotness_to_load = 30'000'000;
constexpr Nanoseconds hotness_to_outlive = 500'000'000;

/// A plan that seemed to gain little is loaded all the same once its loop repeats often enough to
/// be timed, or is so long that loading does not count.
constexpr std::uint64_t occurrences_to_retry = 128;
constexpr Nanoseconds hotness_to_retry = 1'000'000'000;
/// A driver may hold up the program's own builds and launches meanwhile.
constexpr Nanoseconds cost_of_loading = 5'000'000;

constexpr std::uint32_t max_mismatches = 8;
constexpr std::uint32_t max_stalls = 4;
constexpr std::uint8_t max_votes = 8;
constexpr std::size_t max_preload_hints = 3;

/// One plain iteration can cost as much as a hundred fused ones, so a plan's first run is timed
/// only if it goes on for a while.
constexpr std::uint64_t untimed_replays = 32;
constexpr std::chrono::milliseconds untimed_period{250};

} // namespace

bool Trace::is_worth_compiling() const {
  return !has_plan() && record.hotness >= hotness_to_compile;
}

/// A batch that was too short for its trial to time can gain only by repeating.
bool Trace::is_worth_loading() const {
  const auto repays = [&](const Profitability &each) {
    if (each.verdict != Verdict::undecided)
      return each.verdict == Verdict::keep;
    if (each.trial.speedup == 0 && each.speedups.empty())
      return record.hotness != 0;
    const Nanoseconds fused = std::max(record.latest_hotness, each.round_time());
    return fused * each.best_guess() >= (fused + cost_of_loading) * no_speedup;
  };
  return has_plan() &&
         (record.profitabilities.empty() || std::ranges::any_of(record.profitabilities, repays));
}

Profitability &Trace::profitability(std::uint8_t size_class) {
  const auto known =
      std::ranges::find(record.profitabilities, size_class, &Profitability::size_class);
  return known != record.profitabilities.end() ? *known
                                               : record.profitabilities.emplace_back(size_class);
}

bool Trace::holds(std::uint8_t size_class, TimingMode mode) const {
  if (!wanted || abandoned_ || mismatches_ >= max_mismatches || (is_paused() && !is_deferred()))
    return false;
  const auto known =
      std::ranges::find(record.profitabilities, size_class, &Profitability::size_class);
  if (known == record.profitabilities.end())
    return true;
  return timed && mode != TimingMode::untimed && known->verdict == Verdict::undecided
             ? mode == TimingMode::fused
             : known->favours_fusing();
}

void Trace::add_hotness(Nanoseconds time) {
  Demand &demand = *replay.demand;
  record.latest_hotness = demand.hotness += time;
  for (Profitability &each : record.profitabilities)
    each.age(each.size_class == size_class_ ? time : 0);
  // What a run does only once is no loop.
  if (occurrences < 2)
    return;
  record.hotness += time;
  changed = true;
  const bool is_worth_timing =
      occurrences >= occurrences_to_retry || demand.hotness >= hotness_to_retry;
  wanted =
      wanted || is_worth_compiling() ||
      (has_plan() && demand.hotness >= hotness_to_load && (is_worth_timing || is_worth_loading()));
}

void Trace::restore(TraceRecord stored) {
  record = std::move(stored);
  replayed_before_ = record.replayed;
  wanted = is_worth_compiling();
  replay.demand->outlives_program = record.attempted && record.hotness >= hotness_to_outlive;
}

void Trace::add_preload_hint(const BoundRequest &bound) {
  auto &preload_hints = record.preload_hints;
  std::string request = encode(bound.request);
  std::erase_if(preload_hints, [&](const PreloadHint &each) { return each.request == request; });
  if (preload_hints.size() == max_preload_hints)
    preload_hints.pop_back();
  preload_hints.push_back({std::move(request), bound.values});
  changed = true;
}

void Trace::note_replay(const Outcome &outcome, std::uint8_t size_class,
                        std::uint32_t temporaries) {
  using Kind = Outcome::Kind;
  if (record.votes == 0)
    record.temporaries = temporaries;
  record.votes = temporaries == record.temporaries
                     ? std::min<std::uint8_t>(record.votes + 1, max_votes)
                     : record.votes - 1;
  stalls_ = 0;
  // One miss says little: a loop's first and last rounds often release other buffers.
  misses_ = outcome.kind == Kind::fused ? 0 : misses_ + 1;
  paused_ = misses_ >= 2 || outcome.kind == Kind::on_trial;

  Profitability &profit = profitability(size_class);
  if (outcome.kind == Kind::fused && !std::exchange(profit.fused, true)) {
    profit.begin(outcome.trial);
    changed = true;
  }
  if (outcome.kind == Kind::fused && replays_++ == 0)
    first_replay_ = Clock::now();
  if (misses_ < 2 || outcome.kind >= Kind::awaited)
    return;
  abandoned_ = outcome.kind == Kind::refused || profit.fused;
  if (!abandoned_)
    profit.verdict = Verdict::unfusable;
  changed = true;
}

void Trace::note_occurrence(std::uint8_t size_class, Clock::time_point now) {
  mismatches_ = 0;
  size_class_ = size_class;
  const auto known =
      std::ranges::find(record.profitabilities, size_class, &Profitability::size_class);
  if (known == record.profitabilities.end() || !known->fused ||
      known->verdict != Verdict::undecided) {
    timed = false;
    return;
  }
  timed = timed || replayed_before_ || !known->favours_fusing() || replays_ >= untimed_replays ||
          (replays_ > 0 && now - first_replay_ >= untimed_period);
  changed = !std::exchange(record.replayed, true) || changed;
}

void Trace::note_mismatch() { ++mismatches_; }

void Trace::note_stall(std::uint8_t size_class) {
  if (++stalls_ < max_stalls)
    return;
  abandoned_ = true;
  if (!has_plan()) {
    profitability(size_class).verdict = Verdict::unfusable;
    changed = true;
  }
}

} // namespace kweld::record
