#include "runtime/frontends/layer/proxy.h"

#include "runtime/frontends/layer/callbacks.h"

namespace kweld::layer {
namespace {

void discard(cl_event handle) {
  layer->proxies.release(handle);
  next().clReleaseEvent(handle);
}

} // namespace

QueueState::~QueueState() { std::ranges::for_each(spare_events, discard); }

Proxy *Proxy::make(QueueState &queue, cl_command_type type, record::Position position) {
  const bool is_open = queue.context->may_wait_for_program();
  cl_event handle = nullptr;
  if (!is_open && !queue.spare_events.empty()) {
    handle = queue.spare_events.back();
    queue.spare_events.pop_back();
  } else if (handle = next().clCreateUserEvent(queue.context->handle, nullptr); handle) {
    layer->proxies.add(handle, std::make_shared<Proxy>(handle, queue));
    if (!is_open)
      next().clSetUserEventStatus(handle, CL_COMPLETE);
  } else {
    return nullptr;
  }
  Proxy &proxy = *layer->proxies.peek(handle);
  proxy.position_ = position;
  proxy.type_ = type;
  proxy.references_ = 1;
  proxy.is_open_ = is_open;
  proxy.asked_at_ = 0;
  ++queue.events_in_use;
  return &proxy;
}

void Proxy::release() {
  if (--references_ > 0)
    return;
  if (is_held())
    queue_.recorder.forget_event(position_, this);
  // Letting go of these may call the program back, so it comes last.
  const DriverEventPtr batch = std::move(batch_);
  const EventPtr timing = std::move(timing_);
  if (is_open_ || failure_ != CL_SUCCESS)
    context_->after_unlock.emplace_back([handle = handle_, is_pending = is_open_ && !is_linked_] {
      // NVIDIA's driver never returns from destroying a context that has an open user event.
      if (is_pending)
        next().clSetUserEventStatus(handle, CL_COMPLETE);
      discard(handle);
    });
  else
    queue_.spare_events.push_back(handle_);
  if (--queue_.events_in_use == 0 && queue_.self)
    context_->retired.push_back(std::move(queue_.self));
}

void Proxy::resolve(const Result<DriverEventPtr> &batch, EventPtr timing) {
  batch_ = batch.value_or(nullptr);
  timing_ = std::move(timing);
  if (!batch) {
    failure_ = status_of(batch.error());
    if (cl_event failed = next().clCreateUserEvent(context_->handle, nullptr)) {
      next().clSetUserEventStatus(failed, failure_);
      batch_ = opencl::adopt_event(context_->engine->context(), failed);
      next().clReleaseEvent(failed);
    }
  }
  for (const Callback &callback : std::exchange(callbacks_, {}))
    register_callback(callback);
}

cl_event Proxy::for_driver(std::string_view cause) {
  while (is_held() && queue_.recorder.drain_one_batch(cause)) {
  }
  if (batch_)
    return opencl::native_event(*batch_);
  // The driver has called the program back while it was being given an earlier batch.
  cl_event stand_in = next().clCreateUserEvent(context_->handle, nullptr);
  const auto complete = [](cl_event, cl_int status, void *event) {
    next().clSetUserEventStatus(static_cast<cl_event>(event), status);
    next().clReleaseEvent(static_cast<cl_event>(event));
  };
  add_callback({CL_COMPLETE, complete, stand_in});
  return stand_in;
}

void Proxy::add_callback(const Callback &callback) {
  retain();
  // The program has no reason to flush it.
  if (counts_as_finished())
    for_driver("clSetEventCallback");
  if (!is_held())
    return register_callback(callback);
  callbacks_.push_back(callback);
  queue_.recorder.note_callback();
}

/// The proxy has been retained for the callback, as the program may ask about it from there.
void Proxy::register_callback(const Callback &callback) {
  const auto notify = [callback, handle = handle_](cl_event, cl_int status) {
    run_callback([=] {
      callback.function(handle, status, callback.data);
      if (Proxy *proxy = layer->proxies.peek(handle)) {
        const Lock lock(proxy->context());
        proxy->release();
      }
    });
  };
  context_->after_unlock.emplace_back(
      [notify, awaited = callback.status, batch = batch_, failure = failure_] {
        const cl_int status =
            failure == CL_SUCCESS
                ? set_callback<cl_event, cl_int>(notify, next().clSetEventCallback,
                                                 opencl::native_event(*batch), awaited)
                : failure;
        if (status != CL_SUCCESS)
          notify(nullptr, status);
      });
}

void Proxy::link_handle() {
  const auto complete = [](cl_event handle, cl_int status, void *) {
    next().clSetUserEventStatus(handle, status);
  };
  if (references_ > 0 && is_open_ && !std::exchange(is_linked_, true))
    add_callback({CL_COMPLETE, complete, nullptr});
  else if (!is_open_ && batch_)
    context_->after_unlock.emplace_back([batch = batch_] { std::ignore = batch->wait(); });
}

bool Proxy::is_polled() {
  return std::exchange(asked_at_, queue_.recorder.launches_seen()) ==
         queue_.recorder.launches_seen();
}

void note_wait(cl_event event, std::string_view cause) {
  if (!event || event != layer->latest_marker.load(std::memory_order_relaxed))
    return;
  layer->latest_marker = nullptr;
  const auto queue = layer->queues.find(
      query_value<cl_command_queue>(next().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  if (!queue)
    return;
  const Lock lock(*queue->context);
  if (queue->recorder.is_started() && queue->marked_at == queue->recorder.launches_seen())
    queue->recorder.flush(cause);
}

WaitList::WaitList(cl_uint count, const cl_event *events, std::string_view cause) : given_(events) {
  for (cl_uint i = 0; events && i < count; ++i) {
    Proxy *proxy = layer->proxies.peek(events[i]);
    if (!proxy) {
      note_wait(events[i], cause);
      continue;
    }
    if (replaced_.empty())
      replaced_.assign(events, events + count);
    const Lock lock(proxy->context());
    replaced_[i] = proxy->for_driver(cause);
  }
}

} // namespace kweld::layer
