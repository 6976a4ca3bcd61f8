#include "runtime/layer/recorder.h"

#include "runtime/engine/warnings.h"
#include "runtime/layer/batch_observer.h"
#include "runtime/layer/host_code.h"
#include "runtime/layer/lifetime.h"
#include "runtime/layer/watchdog.h"

namespace kweld::layer {
namespace {

constexpr std::size_t max_spare_handles = 512;

/// In ticks. A loop gets longer, since a cut out of step makes two batches that no plan fits.
constexpr std::uint32_t quiet_limit = 3;
constexpr std::uint32_t held_limit = 10;
constexpr std::uint32_t patience_in_loop = 8;

/// A launch in a batch that is known not to fuse weighs more than one whose plan is still awaited.
constexpr std::uint32_t fruitless_limit = 4096;
constexpr std::uint32_t weight_when_settled = 64;
constexpr std::uint32_t shortest_rest = 256;
constexpr std::uint32_t most_doublings = 6;

void discard_handle(cl_event handle) {
  next().clSetUserEventStatus(handle, CL_COMPLETE);
  next().clReleaseEvent(handle);
}

cl_int status_of(const Error &error) {
  return error.driver_code < 0 ? error.driver_code : CL_OUT_OF_RESOURCES;
}

} // namespace

Recorder::Recorder(cl_command_queue handle, std::shared_ptr<ContextState> context)
    : handle_(handle), context_(std::move(context)),
      device_(ask<cl_device_id>(next().clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)),
      properties_(ask<cl_command_queue_properties>(next().clGetCommandQueueInfo, handle,
                                                   CL_QUEUE_PROPERTIES)),
      left_alone_((properties_ & CL_QUEUE_ON_DEVICE) != 0) {}

Recorder::~Recorder() { std::ranges::for_each(spare_handles_, discard_handle); }

Session *Recorder::session(const Layer &layer) {
  Session *session = layer.aside || left_alone_ ? nullptr : session_for(*context_, device_);
  if (!session || issuer_)
    return session;
  auto driver = opencl::adopt_queue(session->engine->context(), handle_);
  left_alone_ = !driver;
  if (driver)
    issuer_ = Queue::create(session->engine, *std::move(driver));
  return left_alone_ ? nullptr : session;
}

bool Recorder::passes_by(const std::shared_ptr<KernelFunction> &function) {
  if (newcomers_.is_one_off(function))
    return true;
  if (function->rest_left == 0 || is_holding())
    return false;
  --function->rest_left;
  return true;
}

bool Recorder::record(Layer &layer, Command command, const Enqueue &enqueue) {
  if (!gather_waits(layer, enqueue, command.after))
    return false;
  if (enqueue.event && !give_proxy(layer, command, *enqueue.event))
    return false;

  note_uses(command);
  if (held_.empty()) {
    layer.holding.push_back(shared_from_this());
    watch_for_exit();
    wake_watchdog();
  }
  held_.push_back(std::move(command));
  quiet_ticks_ = 0;

  const bool full = held_.size() >= max_request_launches;
  if (const std::size_t count = cuts_.cut_if_due())
    issue(layer, count, full && !cuts_.in_step() ? "a full batch" : "the loop's next round");
  else if (held_bytes_ > context_->session->global_memory_bytes / 4)
    issue(layer, cuts_.cut_early(), "the limit on memory held");
  else
    return true;
  if (is_holding() && held_.front().function && held_.front().function->rest_left > 0)
    flush(layer, "kernels that never fuse");
  return true;
}

/// A batch starts after all that any of its launches waits for. That is harmless unless an event
/// fails, or waits in turn for the program, which may be waiting for an earlier launch.
bool Recorder::gather_waits(Layer &layer, const Enqueue &enqueue, std::vector<EventPtr> &after) {
  if ((enqueue.wait_count == 0) != (enqueue.wait_list == nullptr))
    return false;
  for (cl_event event : std::span(enqueue.wait_list, enqueue.wait_count)) {
    Proxy *proxy = find_proxy(layer, event);
    if (proxy && &proxy->queue() == this && proxy->failure() == CL_SUCCESS)
      continue;
    if (proxy)
      event = proxy->for_driver(layer, "a wait on another queue");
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
    if (status < 0 || (!implied && may_wait_for_program(layer)))
      return false;
    if (!implied)
      after.push_back(
          std::make_shared<Event>(opencl::adopt_event(issuer_->engine().context(), event)));
  }
  return true;
}

bool Recorder::give_proxy(Layer &layer, Command &command, cl_event &event) {
  if (spare_handles_.empty()) {
    cl_event made = next().clCreateUserEvent(context_->handle, nullptr);
    if (!made)
      return false;
    spare_handles_.push_back(made);
  }
  event = spare_handles_.back();
  spare_handles_.pop_back();
  command.proxy = layer.proxies[event] =
      std::make_shared<Proxy>(event, shared_from_this(), command.type);
  return true;
}

void Recorder::take_back(cl_event handle) {
  if (spare_handles_.size() < max_spare_handles)
    spare_handles_.push_back(handle);
  else
    discard_handle(handle);
}

void Recorder::note_uses(const Command &command) {
  const std::uint64_t now = cuts_.end();
  const std::uint32_t kernel = command.function ? command.function->token : command.type;
  std::uint32_t wiring = kernel;
  for (const auto &storage : command.storages) {
    const bool fresh = storage->user != this || now - storage->last_use > CutFinder::max_period;
    wiring = mix(wiring, fresh ? 0 : now - storage->last_use + 1);
    if (fresh)
      storage->first_use = now;
    storage->user = this;
    storage->last_use = now;
    ++storage->held_uses;
  }
  cuts_.push(kernel, wiring);
}

void Recorder::note_temporary(const Storage &storage) {
  if (storage.user != this || storage.last_use < cuts_.begin() || storage.last_use >= cuts_.end())
    return;
  held_bytes_ += storage.size;
  cuts_.note_temporary(storage.first_use, storage.last_use);
}

void Recorder::flush(Layer &layer, std::string_view cause) {
  while (is_holding())
    drain_one_batch(layer, cause);
}

void Recorder::drain_one_batch(Layer &layer, std::string_view cause) {
  const std::size_t count = cuts_.cut_to_drain();
  issue(layer, count, count < held_.size() ? "the loop's next round" : cause);
}

void Recorder::tick(Layer &layer) {
  const std::uint32_t patience = cuts_.in_step() ? patience_in_loop : 1;
  const bool quiet = ++quiet_ticks_ >= quiet_limit * patience;
  const bool overdue = ++held_ticks_ >= held_limit * patience;
  if ((!quiet && !overdue) || device_is_busy())
    return;
  if (quiet)
    flush(layer, "an idle device");
  else
    issue(layer, cuts_.cut_early(), "an idle device");
}

bool Recorder::device_is_busy() const {
  return last_batch_ &&
         last_batch_->status().value_or(EventStatus::complete) != EventStatus::complete;
}

void Recorder::issue(Layer &layer, std::size_t count, std::string_view cause) {
  const auto end = held_.begin() + static_cast<std::ptrdiff_t>(count);
  const auto batch = std::make_shared<std::vector<Command>>(std::move_iterator(held_.begin()),
                                                            std::move_iterator(end));
  held_.erase(held_.begin(), end);
  layer.retired.push_back(batch);
  if (held_.empty()) {
    layer.retired.push_back(shared_from_this());
    std::erase(layer.holding, shared_from_this());
    held_bytes_ = 0;
  }

  const bool gated = may_wait_for_program(layer);
  context_->session->observer->expect(cause, !gated);
  std::vector<EventPtr> timings(properties_ & CL_QUEUE_PROFILING_ENABLE ? count : 0);
  const auto issued =
      hand_to_engine(layer, *batch, gated, timings).and_then([&] { return last_batch_->issue(); });
  if (!issued) {
    warn_once("layer-issue", "launches that were held back failed: " + issued.error().message);
    failure_ = failure_ == CL_SUCCESS ? status_of(issued.error()) : failure_;
    last_batch_ = nullptr;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto proxy = (*batch)[i].proxy.lock();
    if (!proxy || proxy->references() == 0)
      continue;
    if (issued)
      proxy->set_issued(layer, *issued, timings.empty() ? nullptr : std::move(timings[i]));
    else
      proxy->set_failed(layer, status_of(issued.error()));
  }
  rest_if_fruitless(*batch);
  newcomers_.note_batch_issued();
  quiet_ticks_ = held_ticks_ = 0;
}

Result<> Recorder::hand_to_engine(const Layer &layer, std::span<Command> batch, bool gated,
                                  std::vector<EventPtr> &timings) {
  // Waits on this queue's own events were left out, since batches run in order.
  if ((properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 && last_batch_)
    batch.front().after.push_back(last_batch_);

  Result<> recorded;
  for (std::size_t i = 0; recorded && i < batch.size(); ++i)
    recorded =
        issuer_->record(batch[i].launch, {batch[i].after, timings.empty() ? nullptr : &timings[i]});
  for (const Command &command : batch)
    for (const auto &storage : command.storages) {
      if (--storage->held_uses > 0 || !storage->unreachable())
        continue;
      held_bytes_ -= std::min(held_bytes_, storage->size);
      // A command already issued may wait for the program, and read the storage after that. And a
      // launch still held may reach shared memory through an address that is no argument.
      if (!gated && (storage->buffer || layer.holding.empty()))
        issuer_->mark_dead(*storage->allocation);
    }
  const Result<> fused = issuer_->fuse({}, &last_batch_);
  return recorded ? fused : recorded;
}

void Recorder::rest_if_fruitless(std::span<const Command> batch) {
  const Outcome outcome = context_->session->observer->outcome();
  for (const Command &command : batch) {
    KernelFunction *function = command.function.get();
    if (!function)
      continue;
    if (outcome == Outcome::fused) {
      function->fruitless = function->rests = function->rest_left = 0;
      continue;
    }
    function->fruitless += outcome == Outcome::unfused ? weight_when_settled : 1;
    if (function->fruitless >= fruitless_limit && function->rest_left == 0) {
      function->rest_left = shortest_rest << std::min(function->rests++, most_doublings);
      function->fruitless = fruitless_limit - fruitless_limit / 8;
    }
  }
}

} // namespace kweld::layer
