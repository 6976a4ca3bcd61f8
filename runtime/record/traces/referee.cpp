#include "runtime/record/traces/referee.h"

#include <array>

namespace kweld::record {
namespace {

/// A stretch ends at whichever of these it reaches first.
constexpr std::chrono::milliseconds stretch_time{2};
constexpr std::uint64_t stretch_rounds = 64;
/// After this many occurrences of other traces, the anchor's loop is taken to be over.
constexpr std::uint64_t longest_gap = 1024;
constexpr std::uint64_t longest_gap_for_a_single = 8;
/// A host that runs far ahead of the device learns no result for a long time.
constexpr std::size_t most_running = 4;

/// Null if it could not be issued.
DriverEventPtr marker_on(DriverQueue &queue) {
  DriverEventPtr marker;
  return queue.marker({.done = &marker}) && queue.flush() ? marker : nullptr;
}

} // namespace

struct Referee::Bout {
  /// The start and the end of the fused stretch, then of the plain one. Zero until it has come.
  std::array<std::atomic<Clock::rep>, 4> moments{};
  std::array<std::uint64_t, 2> rounds{};
  /// If set, there is no plain stretch: this is the least that the fused one would have taken
  /// plain.
  std::optional<Nanoseconds> floor;
  std::vector<std::pair<std::shared_ptr<Trace>, std::uint8_t>> traces;
};

void Referee::note(const Occurrence &occurrence) {
  Trace &trace = occurrence.trace;
  if (!running_.empty())
    collect();
  if (bout_ && (&trace != anchor_ || &occurrence.queue != queue_) &&
      ++gap_ > (anchor_->occurrences > 2 ? longest_gap : longest_gap_for_a_single))
    end(false);
  if (!bout_ && trace.timed)
    begin(occurrence);
  if (!bout_)
    return;
  const std::pair member(trace.shared_from_this(), occurrence.size_class);
  if (trace.timed && occurrence.replayed && std::ranges::count(bout_->traces, member) == 0)
    bout_->traces.push_back(member);
  if (bout_->floor && timing_ && occurrence.replayed)
    *bout_->floor += trace.judgement(occurrence.size_class).plain_floor();
  estimate_ += occurrence.estimate;
  if (&trace == anchor_ && &occurrence.queue == queue_)
    advance(occurrence);
}

void Referee::begin(const Occurrence &occurrence) {
  Trace &trace = occurrence.trace;
  const Judgement &judged = trace.judgement(occurrence.size_class);
  if (judged.verdict != Verdict::open || trace.occurrences < 2 ||
      running_.size() >= (judged.is_lopsided() ? 1 : most_running) ||
      !trace.holds(occurrence.size_class, Turn::fused))
    return;
  bout_ = std::make_shared<Bout>();
  if (judged.plain_floor() != 0)
    bout_->floor = 0;
  anchor_ = &trace;
  queue_ = &occurrence.queue;
  turn_ = Turn::fused;
  timing_ = false;
}

/// A stretch begins only after one whole round in its own manner.
void Referee::advance(const Occurrence &occurrence) {
  gap_ = 0;
  const std::size_t stretch = turn_ == Turn::fused ? 0 : 1;
  const bool as_meant = occurrence.replayed == (turn_ == Turn::fused);
  if (!occurrence.trace.timed || (timing_ && !as_meant) ||
      !occurrence.trace.holds(occurrence.size_class, Turn::fused))
    return end(false);
  if (!timing_) {
    timing_ = as_meant;
    started_ = occurrence.now;
    estimate_ = 0;
    opening_ = timing_ ? marker_on(occurrence.queue) : nullptr;
    return;
  }
  if (bout_->rounds[stretch] == 0) {
    const DriverEventPtr opening = std::move(opening_);
    keeps_up_ = opening && opening->status() == EventStatus::complete;
    if (!keeps_up_)
      note_completion(opening, 2 * stretch);
  }
  if (++bout_->rounds[stretch] < stretch_rounds &&
      std::max<Clock::duration>(occurrence.now - started_, Clock::duration(estimate_)) <
          stretch_time)
    return;
  if (keeps_up_) {
    bout_->moments[2 * stretch] = started_.time_since_epoch().count();
    bout_->moments[2 * stretch + 1] = occurrence.now.time_since_epoch().count();
  } else {
    note_completion(marker_on(occurrence.queue), 2 * stretch + 1);
  }
  timing_ = false;
  if (turn_ == Turn::plain || bout_->floor)
    return end(true);
  turn_ = Turn::plain;
}

void Referee::note_completion(const DriverEventPtr &marker, std::size_t moment) {
  constexpr Clock::rep failed = -1;
  const auto note_time = [bout = bout_, moment](const Result<std::uint64_t> &time) {
    bout->moments[moment] = time && *time != 0 ? static_cast<Clock::rep>(*time) : failed;
  };
  if (!marker || !clock_.read_after(marker, note_time))
    bout_->moments[moment] = failed;
}

void Referee::end(bool complete) {
  if (complete)
    running_.push_back(bout_);
  bout_ = nullptr;
  opening_ = nullptr;
  turn_ = Turn::untimed;
}

void Referee::collect() {
  std::erase_if(running_, [](const std::shared_ptr<Bout> &bout) {
    const auto at = std::span(bout->moments).first(bout->floor ? 2 : 4);
    if (std::ranges::any_of(at, [](const auto &moment) { return moment == 0; }))
      return false;
    const Clock::rep fused = at[1] - at[0];
    const Clock::rep plain = bout->floor ? static_cast<Clock::rep>(*bout->floor) : at[3] - at[2];
    if (fused <= 0 || plain < 0 ||
        std::ranges::any_of(at, [](const auto &moment) { return moment < 0; }))
      return true;
    const auto rounds = [&](std::size_t stretch) {
      return static_cast<double>(bout->rounds[bout->floor ? 0 : stretch]);
    };
    const Gain gain =
        gain_of(static_cast<double>(plain) / rounds(1), static_cast<double>(fused) / rounds(0));
    for (const auto &[trace, size_class] : bout->traces) {
      Judgement &judgement = trace->judgement(size_class);
      if (bout->floor)
        judgement.add_lower_bound(gain, fused + plain);
      else
        judgement.add(gain, fused + plain);
      trace->changed = true;
    }
    return true;
  });
}

} // namespace kweld::record
