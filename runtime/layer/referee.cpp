#include "runtime/layer/referee.h"

#include "runtime/engine/engine.h"
#include "runtime/engine/executor.h"
#include "runtime/engine/settings.h"
#include "runtime/engine/stored_compiler.h"
#include "runtime/model/encoding.h"

#include <bit>
#include <mutex>

namespace kweld::layer {

struct Referee::Case {
  cache::Entry entry;
  std::optional<Trial::Verdict> verdict;
  std::mutex mutex;
  Trial trial;
};

/// Runs from the completion of a marker to that of the batch. Drivers report these in any order, on
/// threads of their own, so the time is handed in when the last of them lets go.
struct Referee::Lap {
  using Moment = std::chrono::steady_clock::time_point;

  Lap(std::shared_ptr<Case> subject, Trial::Turn what) : owner(std::move(subject)), turn(what) {}
  Lap(const Lap &) = delete;
  Lap &operator=(const Lap &) = delete;
  ~Lap() {
    const std::lock_guard lock(owner->mutex);
    if (started != Moment() && ended != Moment())
      owner->trial.add_time(turn, std::max(ended, started) - started);
  }

  /// A lap that fails is never handed in, and its plan stays in use.
  static void note(const std::shared_ptr<Lap> &lap, Moment Lap::*moment, DriverEvent &event) {
    std::ignore = event.on_complete(
        [lap, moment](const Result<> &) { (*lap).*moment = std::chrono::steady_clock::now(); });
  }

  std::shared_ptr<Case> owner;
  Trial::Turn turn;
  Moment started;
  Moment ended;
};

std::shared_ptr<Referee::Case> Referee::case_for(const Dispatch &dispatch) {
  std::uint64_t bytes = 0;
  for (const Memory *memory : dispatch.bound.memories)
    bytes += memory->size();
  const int magnitude = static_cast<int>(std::bit_width(bytes));
  if (!cases_.contains(dispatch.handle))
    std::erase_if(cases_, [](const auto &each) { return each.first.expired(); });
  auto &found = cases_[dispatch.handle][magnitude];
  if (found)
    return found;

  const Request &request = dispatch.bound.request;
  found = std::make_shared<Case>();
  found->entry = {
      .key = digest_of("verdict " + encode(magnitude) + encode(request) + encode(dispatch.plan)),
      .compiler = request.compiler,
      .kind = "verdict",
      .label = "whether a plan is faster than its parts"};
  if (const auto stored = default_compiler()->store().load(found->entry.key))
    found->verdict = *stored == "drop" ? Trial::Verdict::drop : Trial::Verdict::keep;
  return found;
}

Choice Referee::before(const Dispatch &dispatch) {
  lap_ = nullptr;
  // Whoever asks to wait for the compiler wants the same launches in every run.
  if (settings().compile == "blocking")
    return {};
  const auto subject = case_for(dispatch);
  Trial::Turn turn = Trial::Turn::run_fused;
  if (!subject->verdict) {
    const std::lock_guard lock(subject->mutex);
    turn = subject->trial.next_turn();
    subject->verdict = subject->trial.verdict();
    if (subject->verdict) {
      subject->entry.payload = subject->verdict == Trial::Verdict::drop ? "drop" : "keep";
      default_compiler()->store().save(subject->entry);
    }
  }
  if (subject->verdict == Trial::Verdict::drop) {
    report_refusal({.reason = Reason::slower_than_parts});
    return {.fuse = false};
  }

  DriverEventPtr start;
  if (turn == Trial::Turn::run_fused || !dispatch.queue.marker({dispatch.after, &start}))
    return {};
  lap_ = std::make_shared<Lap>(subject, turn);
  Lap::note(lap_, &Lap::started, *start);
  return {.fuse = turn == Trial::Turn::time_fused, .wants_events = true};
}

void Referee::after(std::span<const StepReport> steps) {
  if (const auto lap = std::exchange(lap_, nullptr); lap && steps.back().last)
    Lap::note(lap, &Lap::ended, *steps.back().last);
}

} // namespace kweld::layer
