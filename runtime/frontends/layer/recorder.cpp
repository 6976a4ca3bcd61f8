#include "runtime/frontends/layer/recorder.h"

#include "runtime/frontends/layer/host_code.h"
#include "runtime/frontends/layer/lifetime.h"
#include "runtime/frontends/layer/watchdog.h"

namespace kweld::layer {
namespace {

constexpr std::size_t max_spare_handles = 512;
constexpr std::chrono::milliseconds longest_skipping{100};

/// Launches that keep coming hold up a callback for no longer than this.
constexpr std::uint32_t least_overdue_ticks = 80;

/// Nothing waits for it, so it needs no status, and setting one can cost a driver milliseconds.
void discard_handle(cl_event handle) { next().clReleaseEvent(handle); }

} // namespace

Recorder::Recorder(Layer &layer, cl_command_queue handle, std::shared_ptr<ContextState> context)
    : layer_(layer), handle_(handle), context_(std::move(context)),
      device_(ask<cl_device_id>(next().clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)),
      properties_(ask<cl_command_queue_properties>(next().clGetCommandQueueInfo, handle,
                                                   CL_QUEUE_PROPERTIES)),
      left_alone_((properties_ & CL_QUEUE_ON_DEVICE) != 0) {}

Recorder::~Recorder() { std::ranges::for_each(spare_handles_, discard_handle); }

Session *Recorder::session() {
  skipping_.store(false, std::memory_order_relaxed);
  if (layer_.aside || left_alone_ || in_batcher_)
    return nullptr;
  if (batcher_)
    return &*context_->session;
  Session *session = session_for(*context_, device_);
  driver_ = session ? opencl::adopt_queue(session->engine->context(), handle_).value_or(nullptr)
                    : nullptr;
  left_alone_ = !driver_;
  if (left_alone_)
    return nullptr;
  batcher_ = (holds_every_launch() ? record::make_loop_batcher
                                   : record::make_trace_batcher)(*session->traces, *this);
  return session;
}

/// A driver may call the program back from inside any call, and the program may then call us.
template <class Action> bool Recorder::with_batcher(Action action) {
  if (!batcher_ || in_batcher_)
    return false;
  in_batcher_ = true;
  action(*batcher_);
  in_batcher_ = false;
  return true;
}

bool Recorder::record(const Enqueue &enqueue) {
  Command &command = held_.next();
  KernelFunction *function = command.function;
  const Extent &items = command.launch.range.global;
  for (record::Usage *storage : command.storages)
    static_cast<Storage *>(storage)->queue = handle_;

  bool held = false;
  with_batcher([&](record::Batcher &batcher) {
    const bool wanted = batcher.admit({function ? function->token : command.type, command.program,
                                       items[0] * items[1] * items[2], command.storages});
    if (function)
      function->of_interest.store(wanted || function->launches < 2, std::memory_order_relaxed);
    if (!wanted) {
      for (record::Usage *storage : command.storages)
        static_cast<Storage *>(storage)->filled = false;
      return skip(batcher.launches_to_skip());
    }
    held = hold(command, enqueue);
    if (!held)
      return batcher.cut(enqueue.call);
    batcher.advance();
    if (held_bytes_ > context_->session->global_memory_bytes / 4)
      batcher.relieve_memory();
  });
  return held;
}

void Recorder::skip(std::uint32_t launches) {
  if (launches == 0 || failure_ != CL_SUCCESS)
    return;
  skips_left_ = static_cast<std::int32_t>(launches);
  skips_end_ = record::Clock::now() + longest_skipping;
  skipping_ = true;
}

bool Recorder::hold(Command &command, const Enqueue &enqueue) {
  command.withdrawn = !gather_waits(enqueue, command.after) ||
                      (enqueue.event && !give_proxy(command, *enqueue.event));
  held_.push();
  quiet_ticks_ = 0;
  set_holding(true);
  if (command.withdrawn) {
    command.after.clear();
    return false;
  }
  if (command.function)
    command.launch.kernel = command.function->built;
  for (record::Usage *usage : command.storages) {
    auto &storage = static_cast<Storage &>(*usage);
    if (!storage.allocation)
      allocation_for(*context_->session, storage);
    ++storage.held_uses;
    ++storage.whole().all_held_uses;
  }
  return true;
}

void Recorder::set_holding(bool holding) {
  if (holding == holding_.has_value())
    return;
  std::vector<Recorder *> &all = layer_.holding;
  if (holding) {
    holding_ = all.size();
    all.push_back(this);
    watch_for_exit();
    wake_watchdog();
    return;
  }
  (all[*holding_] = all.back())->holding_ = holding_;
  all.pop_back();
  holding_.reset();
  held_bytes_ = 0;
  has_callbacks_ = false;
}

/// A batch starts after all that any of its launches waits for. That is harmless unless an event
/// fails, or waits in turn for the program, which may be waiting for an earlier launch.
bool Recorder::gather_waits(const Enqueue &enqueue, std::vector<DriverEventPtr> &after) {
  if ((enqueue.wait_count == 0) != (enqueue.wait_list == nullptr))
    return false;
  for (cl_event event : std::span(enqueue.wait_list, enqueue.wait_count)) {
    Proxy *proxy = find_proxy(layer_, event);
    if (proxy && &proxy->queue() == this && proxy->failure() == CL_SUCCESS)
      continue;
    if (proxy)
      event = proxy->for_driver("a wait on another queue");
    if (!event ||
        ask<cl_context>(next().clGetEventInfo, event, CL_EVENT_CONTEXT) != context_->handle)
      return false;
    const auto status =
        ask<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status == CL_COMPLETE)
      continue;
    const bool implied =
        (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0 &&
        ask<cl_command_queue>(next().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) == handle_;
    if (status < 0 || (!implied && may_wait_for_program(layer_)))
      return false;
    if (!implied)
      after.push_back(opencl::adopt_event(context_->session->engine->context(), event));
  }
  return true;
}

bool Recorder::give_proxy(Command &command, cl_event &event) {
  if (spare_handles_.empty()) {
    cl_event made = next().clCreateUserEvent(context_->handle, nullptr);
    if (!made)
      return false;
    spare_handles_.push_back(made);
  }
  event = spare_handles_.back();
  spare_handles_.pop_back();
  command.proxy = layer_.proxies[event] =
      std::make_shared<Proxy>(event, shared_from_this(), command.type);
  layer_.recount_events();
  return true;
}

void Recorder::take_back(cl_event handle) {
  if (spare_handles_.size() < max_spare_handles)
    spare_handles_.push_back(handle);
  else
    discard_handle(handle);
}

void Recorder::note_release(const Storage &storage) {
  held_bytes_ += holding_ && storage.all_held_uses > 0 ? storage.size : 0;
  with_batcher([&](record::Batcher &batcher) { batcher.note_release(storage); });
}

void Recorder::note_callback() {
  has_callbacks_ = true;
  if (context_->issuing_migrates_memory())
    flush("clSetEventCallback");
}

/// Wrappers retain and release a queue around every launch, so that alone cuts no batch.
void Recorder::note_implied_flush() {
  owes_flush_ = holding_.has_value();
  if (has_callbacks_)
    flush("clReleaseCommandQueue");
}

bool Recorder::flush(std::string_view cause) {
  newcomers_.note_batch_issued();
  return with_batcher([&](record::Batcher &batcher) { batcher.cut(cause); });
}

bool Recorder::drain_one_batch(std::string_view cause) {
  return with_batcher([&](record::Batcher &batcher) { batcher.drain_one_batch(cause); });
}

void Recorder::tick() {
  const std::uint32_t patience = 2 * batcher_->patience(has_callbacks_);
  const bool quiet = ++quiet_ticks_ > patience;
  const bool overdue =
      ++held_ticks_ > std::max(4 * patience, least_overdue_ticks) && has_callbacks_;
  if ((!quiet && !overdue) || context_->issuing_migrates_memory())
    return;
  if (last_batch_ && last_batch_->status().value_or(EventStatus::complete) != EventStatus::complete)
    return;
  with_batcher([&](record::Batcher &batcher) { batcher.time_out(has_callbacks_); });
  std::ignore = driver_->flush();
}

} // namespace kweld::layer
