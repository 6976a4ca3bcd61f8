#include "runtime/record/batch_observer.h"

#include "runtime/record/journal.h"

namespace kweld::record {

BatchObserver::BatchObserver(std::shared_ptr<Context> context)
    : gate_(std::move(context), note_verification), explains_(describes_sequences()) {}

void BatchObserver::expect(std::string_view cause, const PlanGate::Circumstances &circumstances) {
  cause_ = cause;
  gate_.expect(circumstances);
}

Result<Choice> BatchObserver::before(const Dispatch &dispatch) {
  Result<Choice> choice = gate_.admit(dispatch);
  if (choice && explains_) {
    choice->wants_events = true;
    issued_ = std::chrono::steady_clock::now();
  }
  return choice;
}

void BatchObserver::after(const Dispatch &dispatch, std::span<const StepReport> steps) {
  if (explains_)
    note_batch(dispatch, steps, cause_, issued_);
}

} // namespace kweld::record
