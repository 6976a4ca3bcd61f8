#include "runtime/record/batch_observer.h"

#include "runtime/record/journal.h"

namespace kweld::record {

BatchObserver::BatchObserver(const std::shared_ptr<Context> &context)
    : gate_(context), explains_(describes_sequences()), profile_(profile_of(context->device())) {}

void BatchObserver::expect(std::string_view cause, const PlanGate::BatchInfo &batch) {
  cause_ = cause;
  gate_.expect(batch);
}

Result<Choice> BatchObserver::before(const Dispatch &dispatch) {
  Result<Choice> choice = gate_.admit(dispatch);
  if (choice && explains_) {
    choice->wants_events = true;
    const bool is_new = outcome().kind == Outcome::Kind::fused && dispatch.ready &&
                        timed_.insert(dispatch.ready).second;
    times_ = is_new ? gate_.time_steps(dispatch) : std::vector<StepTimes>();
    issued_ = std::chrono::steady_clock::now();
  }
  return choice;
}

void BatchObserver::after(const Dispatch &dispatch, std::span<const StepReport> steps) {
  if (explains_)
    note_batch({dispatch, steps, times_, profile_, cause_}, issued_);
}

} // namespace kweld::record
