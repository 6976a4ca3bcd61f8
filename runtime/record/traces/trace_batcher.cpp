#include "runtime/config/stats.h"
#include "runtime/model/refusal.h"
#include "runtime/record/traces/batcher.h"

namespace kweld::record {
namespace {

/// Noting a launch costs a few percent of a quick driver's own time. So where launches come fast
/// and nothing is replayed, only one sample in every few is looked at.
constexpr std::uint32_t sample_launches = 2 * max_request_launches;
constexpr std::uint32_t samples_skipped = 15;
constexpr std::chrono::milliseconds slow_sample{10};

/// Less work than this is no loss to an idle device.
constexpr Nanoseconds work_worth_issuing = 500'000;
constexpr Nanoseconds long_work = 4'000'000;
constexpr std::size_t max_deferred_launches = 1024;

/// It parses the launches into the longest listed traces, while the cut finder looks for better.
class TraceBatcher final : public Batcher {
public:
  using Batcher::Batcher;

  bool admit(const LaunchInfo &launch) override {
    if (sampled_++ == 0)
      sample_start_ = Clock::now();
    add(launch);
    sampled_bytes_ += history_[history_.end() - 1].bytes;
    match();
    const bool holds = holds_newest();
    if (!holds)
      pass_newest();
    if (const std::size_t count = cuts_.cut_if_due())
      note_cut(count);
    return holds;
  }

  void advance() override {
    while (!matches_.empty() && is_due(matches_.front()))
      issue_match(next_round);
  }

  void note_release(const Usage &usage) override {
    Batcher::note_release(usage);
    advance();
  }

  void drain_one_batch(std::string_view cause) override {
    if (!matches_.empty())
      issue_match(cause);
    else
      cut(cause);
  }

  void cut(std::string_view cause) override {
    if (!matches_.empty() && is_deferred(matches_.front()))
      matches_.front().trace->deferral_failed = true;
    issue_all(cause, false);
    while (cuts_.begin() < cuts_.end())
      note_cut(cuts_.cut_to_drain());
  }

  void time_out(bool awaited) override {
    if (!awaited && matches_.size() > 1) {
      issue_match(idle_device);
      if (is_deferred(matches_.front()))
        return;
    }
    issue_all(idle_device, true);
  }

  void free_memory() override { issue_all(memory_limit, true); }

  [[nodiscard]] std::uint32_t hold_limit(bool awaited) const override {
    const bool is_urgent =
        awaited || !matches_.empty() || longest_ ||
        library_.estimate(bytes_of(issued_, history_.end())) >= work_worth_issuing;
    return is_urgent ? 1 : 40;
  }

  std::uint32_t launches_to_skip() override {
    if (sampled_ < sample_launches)
      return 0;
    const Clock::duration on_device(library_.estimate(std::exchange(sampled_bytes_, 0)));
    const bool skips = Clock::now() - sample_start_ + on_device < slow_sample &&
                       replayed_ * samples_skipped < sampled_ &&
                       library_.timer().mode() == TimingMode::untimed;
    sampled_ = replayed_ = 0;
    weight_ = skips ? samples_skipped + 1 : 1;
    if (!skips)
      return 0;
    issue_all({}, false);
    while (cuts_.begin() < cuts_.end())
      cuts_.cut_to_drain();
    return samples_skipped * sample_launches;
  }

private:
  /// Launches from `start` that are a whole trace or, without one, a single launch of none.
  struct Match {
    Trace *trace = nullptr;
    Position start = 0;

    [[nodiscard]] Position end() const { return start + (trace ? trace->length() : 1); }
  };

  void match() {
    while (matched_ < history_.end())
      if (!extend() || candidates_.empty())
        conclude();
  }

  /// Whether the next launch continues any candidate. Those that it completes are set aside.
  bool extend() {
    const std::size_t depth = matched_ - start_;
    const std::uint32_t signature = history_.signature(matched_, start_);
    if (depth == 0) {
      const auto listed = library_.starting_with(signature);
      candidates_.assign(listed.begin(), listed.end());
    }
    bool continues = false;
    std::erase_if(candidates_, [&](Trace *trace) {
      if (trace->record.signatures[depth] != signature)
        return true;
      continues = true;
      longest_ = trace->length() == depth + 1 ? trace : longest_;
      return trace == longest_;
    });
    matched_ += continues ? 1 : 0;
    return continues;
  }

  void conclude() {
    const Match found = matches_.push() = {std::exchange(longest_, nullptr), start_};
    for (; start_ < found.end(); ++start_)
      history_[start_].matched = found.trace ? found.trace->length() : 0;
    matched_ = start_;
    candidates_.clear();
  }

  [[nodiscard]] bool is_replayable(const Trace *trace, Position start) const {
    return trace && start >= issued_ &&
           trace->holds(history_.size_class(start), library_.timer().mode());
  }

  bool holds_newest() {
    if (start_ == history_.end()) {
      const Match &last = matches_[matches_.end() - 1];
      return is_replayable(last.trace, last.start);
    }
    if (is_replayable(longest_, start_))
      return true;
    const auto found = std::ranges::find_if(
        candidates_, [&](const Trace *trace) { return is_replayable(trace, start_); });
    if (found != candidates_.end() && !held_for_)
      held_for_ = *found;
    return found != candidates_.end();
  }

  /// A match that ends with the newest launch is noted just before that reaches the driver.
  void pass_newest() {
    const Position newest = history_.end() - 1;
    while (!matches_.empty() && matches_.front().end() <= newest)
      issue_match("a launch of no known loop");
    issue_unfused(newest);
    issued_ = history_.end();
    if (!matches_.empty())
      issue_match({});
  }

  [[nodiscard]] bool is_deferred(const Match &match) const {
    return is_replayable(match.trace, match.start) && match.trace->is_deferred() &&
           held() < max_deferred_launches;
  }

  /// A trace waits for the releases that follow it, but no longer than for one more round.
  [[nodiscard]] bool is_due(const Match &match) const {
    if (is_deferred(match))
      return false;
    if (!is_replayable(match.trace, match.start) ||
        history_.end() - match.end() >= match.trace->length())
      return true;
    return match.trace->has_plan() && history_.sum(&History::Entry::released, match.start,
                                                   match.end()) >= match.trace->record.temporaries;
  }

  void issue_match(std::string_view cause) {
    const Match match = matches_.front();
    matches_.drop_before(matches_.begin() + 1);
    bool fused = false;
    if (is_replayable(match.trace, match.start)) {
      held_for_ = nullptr;
      fused = replay(*match.trace, cause);
      replayed_ += match.trace->length();
    } else {
      issue_unfused(match.end());
    }
    if (match.trace)
      note_match(*match.trace, match.start, fused);
  }

  void issue_unfused(Position end) {
    if (end <= issued_)
      return;
    if (Trace *trace = std::exchange(held_for_, nullptr); trace && stalled_)
      trace->note_stall(history_.size_class(issued_));
    else if (trace)
      trace->note_mismatch();
    issuer_.issue(end - std::exchange(issued_, end), nullptr, {});
  }

  void issue_all(std::string_view cause, bool stalled) {
    while (start_ < history_.end()) {
      conclude();
      match();
    }
    stalled_ = stalled;
    while (!matches_.empty())
      issue_match(cause);
    stalled_ = false;
  }

  void note_match(Trace &trace, Position start, bool fused) {
    const auto now = Clock::now();
    const std::uint8_t size_class = history_.size_class(start);
    const std::uint64_t bytes = bytes_of(start, start + trace.length());
    library_.note_occurrence(trace, weight_ * library_.ceiling(trace.length(), bytes), now);
    trace.note_occurrence(size_class, now);
    trace.is_long = library_.estimate(bytes) >= long_work;
    if (!fused && trace.has_plan() && trace.profitability(size_class).verdict == Verdict::drop)
      count_refusal(Reason::slower_than_parts);
    library_.timer().note(
        {trace, size_class, fused, library_.estimate(bytes), now, issuer_.driver()});
  }

  /// A batch that the cut finder would have made is of interest unless longer traces cover it.
  void note_cut(std::size_t count) {
    const Position end = cuts_.begin();
    const Position start = end - count;
    bool is_covered = true;
    for (Position position = start; is_covered && position < std::min(end, start_); ++position)
      is_covered = history_[position].matched >= count;
    if (!is_covered)
      if (Trace &trace = library_.trace_of(history_, start, count); !trace.listed)
        library_.note_occurrence(trace, ceiling_of(start, end), Clock::now());
    history_.drop_before(std::min(end, matches_.empty() ? start_ : matches_.front().start));
  }

  /// Found, but not yet issued or noted.
  Ring<Match> matches_;
  /// The launches from `start_` to `matched_` begin every candidate, and `longest_` is among them.
  Position start_ = 0;
  Position matched_ = 0;
  std::vector<Trace *> candidates_;
  Trace *longest_ = nullptr;
  /// Takes the blame if what is held runs unfused after all.
  Trace *held_for_ = nullptr;
  bool stalled_ = false;

  Clock::time_point sample_start_;
  std::uint64_t sampled_ = 0;
  std::uint64_t sampled_bytes_ = 0;
  std::uint64_t replayed_ = 0;
};

} // namespace

std::unique_ptr<Batcher> make_trace_batcher(TraceLibrary &library, Issuer &issuer) {
  return std::make_unique<TraceBatcher>(library, issuer);
}

} // namespace kweld::record
