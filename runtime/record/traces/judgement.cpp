#include "runtime/record/traces/judgement.h"

namespace kweld::record {
namespace {

/// A tie goes to the fused form, which spares the device work.
constexpr Gain least_gain = 990;
constexpr Gain clear_gain = 1500;
constexpr Gain clear_loss = 667;
/// A shorter timing may owe a lopsided result to one hiccup.
constexpr Nanoseconds long_timing = 50'000'000;
constexpr std::size_t unanimous_timings = 5;
constexpr std::size_t most_timings = 21;

constexpr Nanoseconds least_validity = 60'000'000'000;
constexpr std::uint64_t validity_per_effort = 200;

} // namespace

Gain Judgement::best_guess() const {
  if (gains.empty())
    return impression.gain != 0 ? impression.gain : no_gain;
  std::vector<Gain> sorted = gains;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

bool Judgement::favours_fusing() const {
  return verdict == Verdict::open ? best_guess() >= least_gain : verdict == Verdict::keep;
}

bool Judgement::is_lopsided() const {
  const Gain guess = best_guess();
  return guess >= clear_gain || guess <= clear_loss;
}

Nanoseconds Judgement::plain_floor() const {
  return impression.gain < clear_gain ? 0 : impression.plain_time / (impression.certain ? 1 : 2);
}

void Judgement::open(const Impression &first) {
  verdict = Verdict::open;
  impression = first;
  if (first.certain && first.gain <= clear_loss &&
      first.plain_time * no_gain >= long_timing * first.gain)
    settle(Verdict::drop, 0);
}

void Judgement::add_lower_bound(Gain gain, Nanoseconds duration) {
  if (gain >= clear_gain)
    add(gain, duration);
  else
    impression.plain_time = 0;
}

void Judgement::add(Gain gain, Nanoseconds duration) {
  if (verdict != Verdict::open)
    return;
  gains.push_back(gain);
  const auto [least, most] = std::ranges::minmax(gains);
  const bool lopsided = least >= clear_gain || most <= clear_loss;
  const bool unanimous = least >= least_gain || most < least_gain;
  if (gains.size() >= (lopsided    ? (duration >= long_timing ? 1 : 3)
                       : unanimous ? unanimous_timings
                                   : most_timings))
    settle(favours_fusing() ? Verdict::keep : Verdict::drop, duration * gains.size());
}

void Judgement::settle(Verdict outcome, Nanoseconds effort) {
  verdict = outcome;
  validity = std::max(least_validity, validity_per_effort * effort);
}

void Judgement::age(Nanoseconds time) {
  if (!fused || (verdict != Verdict::keep && verdict != Verdict::drop))
    return;
  validity -= std::min(validity, time);
  if (validity > 0)
    return;
  impression = {.gain = best_guess()};
  gains.clear();
  verdict = Verdict::open;
}

} // namespace kweld::record
