#include "runtime/frontends/level_zero_proxy/script.h"

#include "runtime/backends/level_zero/interop.h"
#include "runtime/config/diagnostics.h"
#include "runtime/config/stats.h"
#include "runtime/frontends/level_zero_proxy/events.h"
#include "runtime/record/process.h"

namespace kweld::proxy {

using level_zero::check;

Script::Script(ListState &list, const ze_command_list_desc_t *description)
    : list_(list), context_(*list.context) {
  if (description)
    description_ = *description;
  reset();
}

void Script::reset() {
  fused_list_.reset();
  steps_.clear();
  for (const EventUse &use : std::exchange(events_, {})) {
    const Lock lock(*use.event->context);
    --use.event->recorded_uses;
  }
  signalled_.clear();
  open_batch_ = nullptr;
  kernels_ = executions_ = 0;
  state_ = State::plain;
  is_modelled_ = description_.has_value();
}

/// A counter-based event is tied to the list that it was appended to, and a timestamp to a command.
void Script::use_event(EventUse::Kind kind, ze_event_handle_t handle) {
  EventState &event = event_of(context_, handle);
  const Lock lock(*event.context);
  publish(event, "an ordinary command list");
  is_modelled_ = is_modelled_ && event.is_plain && !event.is_counter_based;
  if (kind == EventUse::Kind::wait && signalled_.contains(&event))
    return;
  if (kind == EventUse::Kind::wait)
    open_batch_ = nullptr;
  else if (kind == EventUse::Kind::signal)
    signalled_.insert(&event);
  else
    signalled_.erase(&event);
  ++event.recorded_uses;
  steps_.emplace_back(events_.emplace_back(kind, objects->events.find(handle)));
}

void Script::begin_command(const Append &append) {
  for (auto *handle : append.waits)
    use_event(EventUse::Kind::wait, handle);
}

void Script::end_command(const Append &append) {
  if (append.signal)
    use_event(EventUse::Kind::signal, append.signal);
  if (append.reset)
    use_event(EventUse::Kind::reset, append.reset);
}

void Script::add(const Command &command) {
  if (!open_batch_ || open_batch_->is_full()) {
    auto batch = std::make_unique<record::ClosedBatch>(context_);
    open_batch_ = batch.get();
    steps_.emplace_back(std::move(batch));
  }
  open_batch_->add(command);
}

void Script::add(Replay command) {
  open_batch_ = nullptr;
  steps_.emplace_back(std::move(command));
}

Result<Script::State> Script::settle() {
  if (record::recording_disabled || !context_.engine)
    return State::plain;
  KWELD_ASSIGN(const auto queue, context_.spare_queue());
  std::vector<record::ClosedBatch *> batches;
  for (const auto &step : steps_)
    if (const auto *batch = std::get_if<BatchPtr>(&step))
      batches.push_back(batch->get());
  KWELD_ASSIGN(const State state, record::settle_all(batches, *queue));
  if (state != State::fused)
    return state;
  if (const Result<> made = make_fused_list(); !made) {
    KWELD_TRY(tolerate(Reason::driver_failure, made.error()));
    return State::plain;
  }
  return State::fused;
}

ze_result_t Script::close() {
  const Result<State> state = is_modelled_ && kernels_ > 1 ? settle() : State::plain;
  state_ = state.value_or(State::plain);
  return state ? ZE_RESULT_SUCCESS : result_of(state.error());
}

Result<OwnList> Script::make_list() const {
  ze_command_list_handle_t list = nullptr;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a modelled list gets here.
  KWELD_TRY(
      check(next.zeCommandListCreate(context_.handle.get(), list_.device, &*description_, &list),
            "create a command list"));
  return OwnList(list);
}

Result<> Script::append_steps(ze_command_list_handle_t list, bool in_order,
                              const std::function<Result<>(record::ClosedBatch &)> &run) {
  const auto barrier = [&] {
    return in_order ? ZE_RESULT_SUCCESS
                    : next.zeCommandListAppendBarrier(list, nullptr, 0, nullptr);
  };
  const auto append_use = [&](const EventUse &use) {
    ze_event_handle_t *event = &use.event->handle;
    return use.kind == EventUse::Kind::wait ? next.zeCommandListAppendWaitOnEvents(list, 1, event)
           : use.kind == EventUse::Kind::signal ? next.zeCommandListAppendSignalEvent(list, *event)
                                                : next.zeCommandListAppendEventReset(list, *event);
  };
  constexpr std::string_view appending = "append a command";
  for (const auto &step : steps_) {
    if (const auto *batch = std::get_if<BatchPtr>(&step)) {
      KWELD_TRY(run(**batch));
      continue;
    }
    const auto *replay = std::get_if<Replay>(&step);
    KWELD_TRY(check(barrier(), appending));
    KWELD_TRY(check(replay ? (*replay)(list) : append_use(std::get<EventUse>(step)), appending));
  }
  // Once the program has seen the last signal, it may destroy the list.
  const auto *last = std::get_if<EventUse>(&steps_.back());
  return last && last->kind == EventUse::Kind::signal ? Result<>() : check(barrier(), appending);
}

Result<> Script::make_fused_list() {
  Context &context = context_.engine->context();
  KWELD_ASSIGN(OwnList list, make_list());
  KWELD_ASSIGN(const auto queue,
               level_zero::adopt_ordinary_list(context, list.get(), list_.in_order));
  Executor executor(context, *queue);
  KWELD_TRY(append_steps(list.get(), list_.in_order,
                         [&](auto &batch) { return batch.issue(executor, false); }));
  KWELD_TRY(check(next.zeCommandListClose(list.get()), "close a command list"));
  fused_list_ = std::move(list);
  return {};
}

Result<ze_command_list_handle_t> Script::run_now() {
  if (!empty_list_) {
    KWELD_ASSIGN(OwnList list, make_list());
    KWELD_TRY(check(next.zeCommandListClose(list.get()), "close a command list"));
    empty_list_ = std::move(list);
  }
  KWELD_ASSIGN(const auto queue, context_.spare_queue());
  const Result<> issued =
      append_steps(context_.spare_list(), context_.capabilities.in_order_lists, [&](auto &batch) {
        return batch.dispatch(*queue, {}, true).map([](const auto &) {});
      });
  DriverEventPtr done;
  KWELD_TRY(queue->marker({.done = &done}).and_then([&] { return done->wait(); }));
  KWELD_TRY(issued);
  return empty_list_.get();
}

void Script::count_run() const {
  std::uint64_t apart = kernels_;
  for (const auto &step : steps_)
    if (const auto *batch = std::get_if<BatchPtr>(&step); batch && fused_list_) {
      (*batch)->count_run();
      apart -= (*batch)->kernels();
    }
  count(Counter::kernels_submitted, apart);
  count(Counter::kernels_launched, apart);
}

Result<ze_command_list_handle_t> Script::submit(const std::function<ze_result_t()> &catch_up) {
  if (record::ClosedBatch::is_worth_settling(state_, executions_++)) {
    KWELD_ASSIGN(state_, settle());
  }
  for (const auto &[kind, event] : events_) {
    const Lock lock(*event->context);
    (kind == EventUse::Kind::wait     ? note_wait
     : kind == EventUse::Kind::signal ? note_signal
                                      : note_reset)(*event);
  }
  if (state_ == State::untried && !context_.may_wait_for_program() &&
      catch_up() == ZE_RESULT_SUCCESS)
    return run_now();
  count_run();
  return fused_list_ ? fused_list_.get() : list_.handle;
}

} // namespace kweld::proxy
