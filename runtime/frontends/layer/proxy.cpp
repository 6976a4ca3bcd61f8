#include "runtime/frontends/layer/proxy.h"

#include "runtime/compile/background.h"
#include "runtime/frontends/layer/callbacks.h"
#include "runtime/record/mode.h"

namespace kweld::layer {
namespace {

void discard(cl_event handle) {
  layer->proxies.release(handle);
  next().clReleaseEvent(handle);
}

void CL_CALLBACK complete_handle(cl_event handle, cl_int status, void *) {
  next().clSetUserEventStatus(handle, status);
}

void complete_while(std::vector<cl_event> &handles, auto goes_on) {
  for (; !handles.empty() && !background::is_stopping() && goes_on(); handles.pop_back()) {
    next().clSetUserEventStatus(handles.back(), CL_COMPLETE);
    next().clReleaseEvent(handles.back());
  }
}

} // namespace

/// NVIDIA's driver never returns from destroying a context that has an open user event, even a
/// released one, and takes milliseconds to complete each. So that goes on in the background, and
/// the context lives until it is done.
QueueState::~QueueState() {
  std::vector<cl_event> handles = std::move(spare_events);
  for (cl_event handle : handles)
    layer->proxies.release(handle);
  using record::Clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(5);
  complete_while(handles,
                 [&] { return record::met_thread_unsafe_driver || Clock::now() < deadline; });
  if (handles.empty() || background::is_stopping())
    return;
  next().clRetainContext(context->handle);
  std::ignore = background::post(background::Worker::tester,
                                 [handles = std::move(handles), owner = context->handle]() mutable {
                                   complete_while(handles, [] { return true; });
                                   if (!background::is_stopping())
                                     next().clReleaseContext(owner);
                                 });
}

Proxy *Proxy::make(QueueState &queue, cl_command_type type, record::Position position) {
  cl_event handle = nullptr;
  if (!queue.spare_events.empty()) {
    handle = queue.spare_events.back();
    queue.spare_events.pop_back();
  } else if (handle = next().clCreateUserEvent(queue.context->handle, nullptr); handle) {
    layer->proxies.add(handle, std::make_shared<Proxy>(handle, queue));
  } else {
    return nullptr;
  }
  Proxy &proxy = *layer->proxies.peek(handle);
  proxy.position_ = position;
  proxy.type_ = type;
  proxy.references_ = 1;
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
  if (handle_used_)
    context_->after_unlock.emplace_back([handle = handle_] { discard(handle); });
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
    handle_used_ = true;
    next().clSetUserEventStatus(handle_, failure_);
  }
  for (const Callback &callback : std::exchange(callbacks_, {}))
    register_callback(callback);
}

cl_event Proxy::for_driver(std::string_view cause) {
  while (is_held() && queue_.recorder.drain_one_batch(cause)) {
  }
  return batch_ ? opencl::native_event(*batch_) : handle_;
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
            batch ? set_callback<cl_event, cl_int>(notify, next().clSetEventCallback,
                                                   opencl::native_event(*batch), awaited)
                  : failure;
        if (status != CL_SUCCESS)
          notify(nullptr, status);
      });
}

void Proxy::link_handle() {
  if (references_ > 0 && !std::exchange(handle_used_, true))
    add_callback({CL_COMPLETE, complete_handle, nullptr});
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
