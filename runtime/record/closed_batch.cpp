#include "runtime/record/closed_batch.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/stats.h"
#include "runtime/execute/plan_cache.h"
#include "runtime/execute/segments.h"
#include "runtime/record/mode.h"

namespace kweld::record {

/// Two of its runs may overlap, and so could not share a workspace.
ClosedBatch::ClosedBatch(Session &session)
    : session_(session), batch_{.options = {.relaxed_math = relaxed_math(), .exported = true}} {}

void ClosedBatch::add(const Command &command) {
  Launch &launch = batch_.launches.emplace_back(command.launch);
  if (command.function) {
    launch.kernel = command.function->built;
    ++kernels_;
  }
  auto next_storage = command.storages.begin();
  for (Argument &argument : launch.arguments) {
    if (argument.kind == ArgumentKind::value && launch.kernel)
      session_.engine->addresses().find_embedded(argument);
    if (argument.kind != ArgumentKind::pointer)
      continue;
    auto &storage = static_cast<Storage &>(**next_storage++);
    if (!storage.allocation)
      session_.adopt(storage);
    argument.memory = storage.allocation;
  }
}

/// A value may hold an address that no kernel uses, and whose memory has since been freed.
bool ClosedBatch::has_its_memories() const {
  bool has_all = true;
  for (const Launch &launch : batch_.launches)
    for_each_memory(launch, [&](Memory &memory, Promotion) {
      if (const void *address = allocation_of(memory).address()) {
        const auto found = session_.engine->addresses().find(address);
        has_all = has_all && found && found->memory.get() == &memory;
      }
    });
  return has_all;
}

PlanGate::BatchInfo ClosedBatch::info(bool waits) {
  return {&trace_, waits, session_.free_bytes()};
}

Result<ClosedBatch::State> ClosedBatch::settle(DriverQueue &queue) {
  if (state_ < State::plain) {
    KWELD_ASSIGN(state_, find_plan(queue));
  }
  return state_;
}

Result<ClosedBatch::State> ClosedBatch::find_plan(DriverQueue &queue) {
  if (kernels_ == 0 || !has_its_memories())
    return State::plain;
  // Only batches that are dispatched are explained.
  if (session_.observer->explains())
    return State::untried;
  if (!is_one_segment(batch_))
    return State::plain;
  PlanCache &plans = session_.engine->plans();
  Replay &replay = trace_.replay;
  describe(batch_, plans.device_digest(), plans.compiler_digest(), replay.bound);
  replay.demand->hotness = std::chrono::nanoseconds(Clock::now() - began_).count();
  Encoder encoder;
  const PlanCache::Answer answer = plans.find({batch_, replay, encoder, numbers_});
  if (answer.compiler_failure)
    KWELD_TRY(tolerate(Reason::compiler_failure, *answer.compiler_failure));
  if (answer.no_plan_fits)
    report_refusal({.reason = Reason::guard_failed});
  if (!answer.plan)
    return answer.compiler_failure || answer.no_plan_fits ? State::plain : State::awaited;

  PlanGate gate(nullptr);
  PlanGate::BatchInfo batch = info(false);
  batch.starts_trials = false;
  gate.expect(batch);
  KWELD_TRY(
      gate.admit({batch_, replay.bound, answer.plan->plan, answer.plan, false, numbers_, queue}));
  const Outcome &outcome = gate.outcome();
  if (outcome.kind == Outcome::Kind::on_trial)
    return State::untried;
  for (const Refusal &refusal : answer.plan->plan.refusals)
    report_refusal(refusal);
  if (outcome.kind != Outcome::Kind::fused)
    return State::plain;
  if (!holds_every_launch() && !Profitability{.trial = outcome.trial}.favours_fusing()) {
    report_refusal({.reason = Reason::slower_than_parts});
    return State::plain;
  }
  ready_ = answer.plan;
  return State::fused;
}

Result<DriverEventPtr> ClosedBatch::dispatch(DriverQueue &queue,
                                             std::span<const DriverEventPtr> after, bool waits) {
  count(Counter::kernels_submitted, kernels_);
  session_.observer->expect("the end of what was recorded", info(waits));
  KWELD_ASSIGN(
      DriverEventPtr done,
      Dispatcher(*session_.engine, queue)
          .dispatch(
              {.batch = batch_, .after = after, .wants_event = true, .replay = &trace_.replay}));
  // As when there is no room for the trial's copies.
  if (session_.observer->outcome().kind == Outcome::Kind::refused && !session_.observer->explains())
    state_ = State::plain;
  return done;
}

Result<> ClosedBatch::issue(Executor &executor, bool wants_event) {
  const Plan plain = ready_ ? Plan() : unfused_plan(batch_.launches.size());
  const Plan &plan = ready_ ? ready_->plan : plain;
  KWELD_TRY(executor.run({.batch = batch_,
                          .plan = plan,
                          .kernels = ready_ ? ready_->steps : std::span<const ReadyStep>(),
                          .bound = trace_.replay.bound,
                          .numbers = numbers_,
                          .wants_last_event = wants_event,
                          .is_trial = true}));
  launches_ = 0;
  fused_.clear();
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    if (executor.reports()[i].fused)
      fused_.push_back(&*plan.steps[i].fused);
    else
      launches_ += std::ranges::count_if(plan.steps[i].launches, [&](std::uint32_t number) {
        return batch_.launches[number].kernel != nullptr;
      });
  return {};
}

void ClosedBatch::count_run() const {
  count(Counter::kernels_submitted, kernels_);
  count(Counter::kernels_launched, launches_);
  for (const FusedKernel *fused : fused_)
    count_fused_launch(*fused, numbers_);
}

Result<ClosedBatch::State> settle_all(std::span<ClosedBatch *const> batches, DriverQueue &queue) {
  using State = ClosedBatch::State;
  State all = State::plain;
  for (ClosedBatch *batch : batches) {
    KWELD_ASSIGN(const State state, batch->settle(queue));
    all = std::min(all, state) < State::plain ? std::min(all, state) : std::max(all, state);
  }
  return all;
}

} // namespace kweld::record
