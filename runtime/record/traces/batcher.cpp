#include "runtime/record/traces/batcher.h"

namespace kweld::record {

void Batcher::add(const LaunchInfo &launch) {
  cuts_.push(launch.kernel, history_.add(launch));
  library_.note_launch(ceiling_of(history_.end() - 1, history_.end()));
}

void Batcher::note_release(const Usage &usage) {
  if (!history_.knows(usage))
    return;
  ++history_[usage.last].released;
  cuts_.note_temporary(usage.first, usage.last);
}

bool Batcher::replay(Trace &trace, std::string_view cause) {
  const Position start = issued_;
  const std::size_t count = trace.length();
  const auto released = history_.sum(&History::Entry::released, start, start + count);
  std::uint32_t &stride = trace.record.stride;
  Outcome outcome;
  while (issued_ < start + count) {
    const std::size_t part =
        std::min<std::size_t>(stride != 0 ? stride : count, start + count - issued_);
    issued_ += part;
    const Outcome of_part = issuer_.issue(part, &trace, cause);
    outcome = of_part.kind >= outcome.kind ? of_part : outcome;
  }
  if (outcome.kind == Outcome::Kind::exceeds_memory && stride == 0) {
    stride = history_.period(start, count);
    outcome.kind = Outcome::Kind::awaited;
  }
  trace.note_replay(outcome, history_.size_class(start), released);
  return outcome.kind == Outcome::Kind::fused;
}

} // namespace kweld::record
