#include "runtime/layer/batch_observer.h"

#include "runtime/engine/settings.h"
#include "runtime/layer/journal.h"
#include "runtime/layer/verifier.h"

#include <algorithm>

namespace kweld::layer {

void BatchObserver::expect(std::string_view cause, bool may_wait) {
  cause_ = cause;
  may_wait_ = may_wait;
  outcome_ = Outcome::undecided;
}

Choice BatchObserver::before(const Dispatch &dispatch) {
  Choice choice;
  if (dispatch.handle &&
      std::ranges::any_of(dispatch.plan.steps, [](const Step &step) { return !!step.fused; }))
    choice = !settings().verify || passes_verification(dispatch) ? referee_.before(dispatch)
                                                                 : Choice{.fuse = false};
  // A batch that runs unfused only to be timed is no reason to stop recording its kernels.
  if (choice.wants_events)
    outcome_ = Outcome::fused;
  choice.wants_events = choice.wants_events || describes_sequences();
  issued_ = std::chrono::steady_clock::now();
  return choice;
}

bool BatchObserver::passes_verification(const Dispatch &dispatch) {
  if (const auto known = verified_.find(dispatch.handle); known != verified_.end())
    return known->second;
  if (!may_wait_)
    return false;
  std::erase_if(verified_, [](const auto &each) { return each.first.expired(); });
  const Verification verification = verify(*context_, dispatch, settings().verify_ulps);
  note_verification(verification);
  return verified_[dispatch.handle] = verification.differences.empty();
}

void BatchObserver::after(const Dispatch &dispatch, std::span<const StepReport> steps) {
  referee_.after(steps);
  if (std::ranges::any_of(steps, &StepReport::fused))
    outcome_ = Outcome::fused;
  else if (dispatch.handle && outcome_ == Outcome::undecided)
    outcome_ = Outcome::unfused;
  if (describes_sequences())
    note_batch(dispatch, steps, cause_, issued_);
}

} // namespace kweld::layer
