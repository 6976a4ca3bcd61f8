#include "runtime/record/traces/cut_finder.h"

#include <algorithm>
#include <tuple>

namespace kweld::record {
namespace {

/// Several iterations to a batch, so that stores which the next one overwrites can be dropped.
constexpr std::size_t batch_length(std::size_t period) {
  constexpr std::size_t aim = 32;
  constexpr std::size_t max_iterations = 32;
  return period * std::clamp<std::size_t>(aim / period, 1, max_iterations);
}

/// For each period, the repeats after which it is believed. Short runs occur by chance.
constexpr auto required_repeats = [] {
  std::array<std::int16_t, CutFinder::max_period> repeats{};
  for (std::size_t i = 0; i < repeats.size(); ++i)
    repeats[i] = static_cast<std::int16_t>(std::max<std::size_t>(batch_length(i + 1), 24));
  return repeats;
}();

/// The launches before a cut that help to name it.
constexpr Position context_length = 4;

} // namespace

void CutFinder::push(std::uint32_t kernel, std::uint32_t dataflow) {
  constexpr std::int16_t max_repeats = 4 * max_request_launches;
  const auto short_hash = static_cast<std::int16_t>(dataflow);
  const std::size_t newest = -end() % max_period;
  // A copy cannot alias the counts, so that the loop below is vectorized.
  std::array<std::int16_t, max_period> recent;
  std::copy_n(&recent_[newest], max_period, recent.begin());
  std::int16_t margin = -1;
  for (std::size_t i = 0; i < max_period; ++i) {
    const std::int16_t more =
        std::min<std::int16_t>(static_cast<std::int16_t>(repeats_[i] + 1), max_repeats);
    repeats_[i] = static_cast<std::int16_t>(more & -static_cast<int>(recent[i] == short_hash));
    margin = std::max(margin, static_cast<std::int16_t>(repeats_[i] - required_repeats[i]));
  }
  const std::size_t next = (newest + max_period - 1) % max_period;
  recent_[next] = recent_[next + max_period] = short_hash;
  ring_.push() = {kernel, dataflow, 0};

  period_ = 0;
  for (std::size_t i = 0; margin >= 0 && period_ == 0; ++i)
    if (repeats_[i] >= required_repeats[i])
      period_ = i + 1;
}

void CutFinder::note_temporary(Position first, Position last) {
  for (Position position = std::max(first + 1, begin_); position <= last; ++position)
    ++at(position).live_across;
}

std::size_t CutFinder::cut_if_due() {
  if (period_ == 0 || held() < batch_length(period_) + period_)
    return held() < max_request_launches ? 0 : cut_early();
  const Position phase = best_phase();
  return cut_at(phase > begin_ ? phase : begin_ + batch_length(period_), true);
}

/// The choice depends only on the launches around it, so that even a loop whose period is unknown
/// tends to be cut at the same places each time round.
std::size_t CutFinder::cut_early() {
  const Position first = begin_ + std::max<std::size_t>(held() / 4, 1);
  const Position last = end() - std::max<std::size_t>(held() / 8, 1);
  const auto cost = [&](Position cut) {
    return std::tuple(at(cut).live_across, context_hash(cut), at(cut).dataflow);
  };
  Position best = std::min(first, end());
  for (Position cut = first + 1; cut <= last && held() > 0; ++cut)
    if (cost(cut) <= cost(best))
      best = cut;
  return cut_at(best, false);
}

std::size_t CutFinder::cut_to_drain() {
  if (in_loop() && held() > batch_length(period_))
    return cut_at(begin_ + batch_length(period_), true);
  return cut_at(end(), false);
}

std::uint32_t CutFinder::context_hash(Position position) {
  std::uint32_t hash = at(position).kernel;
  for (Position back = 1; back <= std::min(context_length, position); ++back)
    hash = mix(hash, at(position - back).kernel);
  return hash;
}

/// A loop's first iteration has its kernels, but not yet its dataflow.
Position CutFinder::loop_start() {
  Position start = end() - std::min<std::size_t>(repeats_[period_ - 1] + period_, held());
  while (start > begin_ && at(start - 1).kernel == at(start - 1 + period_).kernel)
    --start;
  return start;
}

/// Each phase is judged in the last period but one, whose releases have all been seen.
Position CutFinder::best_phase() {
  const Position start = loop_start();
  const Position profit = end() - 2 * period_;
  const auto same_phase = [&](Position cut) {
    return profit + (cut % period_ + period_ - profit % period_) % period_;
  };
  const auto name = [&](Position cut) {
    return mix(at(same_phase(cut)).dataflow, at(same_phase(cut) + 1).dataflow);
  };
  const auto cost = [&](Position cut) {
    return std::tuple(at(same_phase(cut)).live_across, name(cut) != last_phase_);
  };
  Position best = start;
  for (Position cut = start + 1; cut < start + period_; ++cut)
    if (cost(cut) < cost(best))
      best = cut;
  last_phase_ = name(best);
  return best;
}

std::size_t CutFinder::cut_at(Position position, bool in_loop) {
  const std::size_t count = position - begin_;
  begin_ = position;
  ring_.drop_before(position - std::min(position, context_length));
  in_loop_ = in_loop;
  return count;
}

} // namespace kweld::record
