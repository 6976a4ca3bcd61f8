#include "runtime/record/traces/loop_timer.h"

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
constexpr std::size_t max_running = 4;

/// Null if it could not be issued.
DriverEventPtr marker_on(DriverQueue &queue) {
  DriverEventPtr marker;
  return queue.marker({.done = &marker}) && queue.flush() ? marker : nullptr;
}

} // namespace

struct LoopTimer::Measurement {
  /// The start and the end of the fused stretch, then of the plain one. Zero until it has come.
  std::array<std::atomic<Clock::rep>, 4> moments{};
  std::array<std::uint64_t, 2> rounds{};
  /// If set, there is no plain stretch: this is the least that the fused one would have taken
  /// plain.
  std::optional<Nanoseconds> floor;
  std::vector<std::pair<std::shared_ptr<Trace>, std::uint8_t>> traces;
};

void LoopTimer::note(const Occurrence &occurrence) {
  Trace &trace = occurrence.trace;
  if (!running_.empty())
    collect();
  if (measurement_ && (&trace != anchor_ || &occurrence.queue != queue_) && ++gap_ > allowed_gap())
    end();
  if (!measurement_ && trace.timed)
    begin(occurrence);
  if (!measurement_)
    return;
  const std::pair member(trace.shared_from_this(), occurrence.size_class);
  if (trace.timed && occurrence.replayed && !lingers_ &&
      std::ranges::count(measurement_->traces, member) == 0)
    measurement_->traces.push_back(member);
  if (measurement_->floor && timing_ && occurrence.replayed)
    *measurement_->floor += trace.profitability(occurrence.size_class).plain_floor();
  estimate_ +=
      std::max(occurrence.estimate, trace.profitability(occurrence.size_class).round_time());
  if (&trace == anchor_ && &occurrence.queue == queue_)
    advance(occurrence);
}

/// In a plain stretch every timed loop runs plain, so it must not outlast the anchor's own.
std::uint64_t LoopTimer::allowed_gap() const {
  if (mode_ == TimingMode::plain)
    return widest_gap_ + widest_gap_ / 2 + 1;
  return anchor_->occurrences > 2 ? longest_gap : longest_gap_for_a_single;
}

void LoopTimer::begin(const Occurrence &occurrence) {
  Trace &trace = occurrence.trace;
  const Profitability &profit = trace.profitability(occurrence.size_class);
  if (profit.verdict != Verdict::undecided || trace.occurrences < 2 ||
      running_.size() >= (profit.is_decisive() ? 1 : max_running) ||
      !trace.holds(occurrence.size_class, TimingMode::fused))
    return;
  measurement_ = std::make_shared<Measurement>();
  if (profit.plain_floor() != 0)
    measurement_->floor = 0;
  anchor_ = &trace;
  queue_ = &occurrence.queue;
  mode_ = TimingMode::fused;
  timing_ = lingers_ = false;
  gap_ = widest_gap_ = 0;
}

/// A stretch begins only after one whole round in its own manner. One more follows it if the device
/// times it: a kernel that fills the device delays the clock, and must do so at both ends.
void LoopTimer::advance(const Occurrence &occurrence) {
  widest_gap_ = std::max(widest_gap_, std::exchange(gap_, 0));
  if (lingers_)
    return leave_stretch();
  const std::size_t stretch = mode_ == TimingMode::fused ? 0 : 1;
  const bool as_meant = occurrence.replayed == (mode_ == TimingMode::fused);
  if (!occurrence.trace.timed || (timing_ && !as_meant) ||
      !occurrence.trace.holds(occurrence.size_class, TimingMode::fused))
    return end();
  if (!timing_) {
    timing_ = as_meant;
    started_ = occurrence.now;
    estimate_ = 0;
    opening_ = timing_ ? marker_on(occurrence.queue) : nullptr;
    return;
  }
  if (measurement_->rounds[stretch] == 0) {
    const DriverEventPtr opening = std::move(opening_);
    keeps_up_ = opening && opening->status() == EventStatus::complete;
    if (!keeps_up_)
      note_completion(opening, 2 * stretch);
  }
  if (++measurement_->rounds[stretch] < stretch_rounds &&
      std::max<Clock::duration>(occurrence.now - started_, Clock::duration(estimate_)) <
          stretch_time)
    return;
  if (keeps_up_) {
    measurement_->moments[2 * stretch] = started_.time_since_epoch().count();
    measurement_->moments[2 * stretch + 1] = occurrence.now.time_since_epoch().count();
  } else {
    note_completion(marker_on(occurrence.queue), 2 * stretch + 1);
  }
  timing_ = false;
  if (is_last_stretch())
    running_.push_back(measurement_);
  lingers_ = !keeps_up_;
  if (!lingers_)
    leave_stretch();
}

bool LoopTimer::is_last_stretch() const {
  return mode_ == TimingMode::plain || measurement_->floor;
}

void LoopTimer::leave_stretch() {
  lingers_ = false;
  if (is_last_stretch())
    return end();
  mode_ = TimingMode::plain;
}

void LoopTimer::note_completion(const DriverEventPtr &marker, std::size_t moment) {
  constexpr Clock::rep failed = -1;
  const auto note_time = [measurement = measurement_, moment](const Result<std::uint64_t> &time) {
    measurement->moments[moment] = time && *time != 0 ? static_cast<Clock::rep>(*time) : failed;
  };
  if (!marker || !clock_.read_after(marker, note_time))
    measurement_->moments[moment] = failed;
}

void LoopTimer::end() {
  measurement_ = nullptr;
  opening_ = nullptr;
  mode_ = TimingMode::untimed;
}

void LoopTimer::collect() {
  std::erase_if(running_, [](const std::shared_ptr<Measurement> &measurement) {
    const auto at = std::span(measurement->moments).first(measurement->floor ? 2 : 4);
    if (std::ranges::any_of(at, [](const auto &moment) { return moment == 0; }))
      return false;
    const Clock::rep fused = at[1] - at[0];
    const Clock::rep plain =
        measurement->floor ? static_cast<Clock::rep>(*measurement->floor) : at[3] - at[2];
    if (fused <= 0 || plain < 0 ||
        std::ranges::any_of(at, [](const auto &moment) { return moment < 0; }))
      return true;
    const auto rounds = [&](std::size_t stretch) {
      return static_cast<double>(measurement->rounds[measurement->floor ? 0 : stretch]);
    };
    const Speedup speedup =
        speedup_of(static_cast<double>(plain) / rounds(1), static_cast<double>(fused) / rounds(0));
    for (const auto &[trace, size_class] : measurement->traces) {
      Profitability &profitability = trace->profitability(size_class);
      if (measurement->floor)
        profitability.add_lower_bound(speedup, fused + plain);
      else
        profitability.add(speedup, fused + plain);
      trace->changed = true;
    }
    return true;
  });
}

} // namespace kweld::record
