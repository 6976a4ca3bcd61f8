#include "runtime/record/traces/profitability.h"

namespace kweld::record {
namespace {

/// A loop must also repay loading its plan in each run. A trial leaves out what the host saves.
constexpr Speedup min_speedup = 1020;
constexpr Speedup min_trial_speedup = 990;
constexpr Speedup clear_speedup = 1500;
constexpr Speedup clear_slowdown = 667;
/// A shorter timing may owe a lopsided result to one hiccup.
constexpr Nanoseconds long_timing = 50'000'000;
/// A cheaper plain round is timed, since another process may have held up the trial's for as long.
constexpr Nanoseconds costly_round = 10'000'000;
constexpr std::size_t unanimous_timings = 5;
constexpr std::size_t max_timings = 21;

constexpr Nanoseconds min_validity = 60'000'000'000;
constexpr std::uint64_t validity_per_effort = 200;

} // namespace

Speedup Profitability::best_guess() const {
  if (speedups.empty())
    return trial.speedup != 0 ? trial.speedup : no_speedup;
  std::vector<Speedup> sorted = speedups;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

bool Profitability::favours_fusing() const {
  if (verdict != Verdict::undecided)
    return verdict == Verdict::keep;
  return best_guess() >= (speedups.empty() ? min_trial_speedup : min_speedup);
}

bool Profitability::is_decisive() const {
  const Speedup guess = best_guess();
  return guess >= clear_speedup || guess <= clear_slowdown;
}

Nanoseconds Profitability::plain_floor() const {
  return trial.speedup < clear_speedup || trial.plain_time < costly_round
             ? 0
             : trial.plain_time / (trial.certain ? 1 : 2);
}

void Profitability::begin(const TrialTiming &first) {
  verdict = Verdict::undecided;
  trial = first;
  if (first.certain && first.speedup <= clear_slowdown &&
      first.plain_time * no_speedup >= long_timing * first.speedup)
    decide(Verdict::drop, 0);
}

void Profitability::add_lower_bound(Speedup speedup, Nanoseconds duration) {
  if (speedup >= clear_speedup)
    add(speedup, duration);
  else
    trial.plain_time = 0;
}

void Profitability::add(Speedup speedup, Nanoseconds duration) {
  if (verdict != Verdict::undecided)
    return;
  speedups.push_back(speedup);
  const auto [least, most] = std::ranges::minmax(speedups);
  const bool decisive = least >= clear_speedup || most <= clear_slowdown;
  const bool unanimous = least >= min_speedup || most < min_speedup;
  if (speedups.size() >= (decisive    ? (duration >= long_timing ? 1 : 3)
                          : unanimous ? unanimous_timings
                                      : max_timings))
    decide(favours_fusing() ? Verdict::keep : Verdict::drop, duration * speedups.size());
}

void Profitability::decide(Verdict outcome, Nanoseconds effort) {
  verdict = outcome;
  validity = std::max(min_validity, validity_per_effort * effort);
}

void Profitability::age(Nanoseconds time) {
  if (!fused || (verdict != Verdict::keep && verdict != Verdict::drop))
    return;
  validity -= std::min(validity, time);
  if (validity > 0)
    return;
  trial = {.speedup = best_guess()};
  speedups.clear();
  verdict = Verdict::undecided;
}

} // namespace kweld::record
