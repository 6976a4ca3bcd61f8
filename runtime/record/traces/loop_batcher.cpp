#include "runtime/record/traces/batcher.h"

namespace kweld::record {
namespace {

class LoopBatcher final : public Batcher {
public:
  using Batcher::Batcher;

  bool admit(const LaunchInfo &launch) override {
    add(launch);
    return true;
  }

  void advance() override {
    const bool full = held() >= max_request_launches;
    if (const std::size_t count = cuts_.cut_if_due())
      issue(count, full && !cuts_.in_loop() ? "a full batch" : next_round);
  }

  void drain_one_batch(std::string_view cause) override {
    const std::size_t count = cuts_.cut_to_drain();
    issue(count, count < held() ? next_round : cause);
  }

  void cut(std::string_view cause) override {
    while (held() > 0)
      drain_one_batch(cause);
  }

  /// A program that waits for its callback has ended the batch itself.
  void time_out(bool awaited) override {
    records_traces_ = awaited;
    cut(idle_device);
    records_traces_ = true;
  }

  void free_memory() override { issue(cuts_.cut_early(), memory_limit); }

  /// Whoever waits for the compiler wants the same batches in every run, even on a busy machine.
  [[nodiscard]] std::uint32_t hold_limit(bool awaited) const override {
    return !awaited ? 200 : cuts_.in_loop() ? 100 : 12;
  }

private:
  void issue(std::size_t count, std::string_view cause) {
    const Position start = issued_;
    Trace &known = library_.trace_of(history_, start, count);
    const auto replay_with_verdict = [&](Trace &trace) {
      trace.verdict = trace.profitability(history_.size_class(start)).verdict;
      replay(trace, cause);
    };
    if (records_traces_) {
      library_.note_occurrence(known, ceiling_of(start, start + count), Clock::now());
      replay_with_verdict(known);
    } else {
      Trace passing;
      passing.record = known.record;
      replay_with_verdict(passing);
    }
    history_.drop_before(issued_);
  }

  bool records_traces_ = true;
};

} // namespace

std::unique_ptr<Batcher> make_loop_batcher(TraceLibrary &library, Issuer &issuer) {
  return std::make_unique<LoopBatcher>(library, issuer);
}

} // namespace kweld::record
