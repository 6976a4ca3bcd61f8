#include "runtime/frontends/layer/proxy.h"

#include "runtime/frontends/layer/host_code.h"
#include "runtime/frontends/layer/recorder.h"

namespace kweld::layer {
namespace {

struct PendingCallback {
  Proxy::Callback callback;
  cl_event handle;
};

/// The proxy has been retained for this call, as the program may ask about it from the callback.
void CL_CALLBACK call_program(cl_event, cl_int status, void *data) {
  run_callback([status, data] {
    const std::unique_ptr<PendingCallback> pending(static_cast<PendingCallback *>(data));
    pending->callback.function(pending->handle, status, pending->callback.data);
    const Locked layer;
    if (Proxy *proxy = find_proxy(*layer, pending->handle))
      proxy->release(*layer);
  });
}

void CL_CALLBACK complete_handle(cl_event handle, cl_int status, void *) {
  next().clSetUserEventStatus(handle, status);
}

} // namespace

Proxy *find_proxy(Layer &layer, cl_event event) {
  const auto found = layer.proxies.find(event);
  return found == layer.proxies.end() ? nullptr : found->second.get();
}

void Proxy::release(Layer &layer) {
  if (--references_ > 0)
    return;
  if (spent_)
    layer.afterwards.emplace_back([handle = handle_] { next().clReleaseEvent(handle); });
  else
    queue_->take_back(handle_);
  layer.retired.push_back(std::move(layer.proxies.extract(handle_).mapped()));
  layer.recount_events();
}

void Proxy::set_issued(Layer &layer, DriverEventPtr batch, EventPtr timing) {
  batch_ = std::move(batch);
  timing_ = std::move(timing);
  for (const Callback &callback : std::exchange(callbacks_, {}))
    hand_over(layer, callback);
}

void Proxy::set_failed(Layer &layer, cl_int failure) {
  failure_ = failure;
  spent_ = true;
  next().clSetUserEventStatus(handle_, failure);
  for (const Callback &callback : std::exchange(callbacks_, {}))
    hand_over(layer, callback);
}

cl_event Proxy::for_driver(std::string_view cause) {
  while (is_held() && queue_->drain_one_batch(cause)) {
  }
  return batch_ ? opencl::native_event(*batch_) : handle_;
}

void Proxy::add_callback(Layer &layer, const Callback &callback) {
  retain();
  if (!is_held())
    return hand_over(layer, callback);
  callbacks_.push_back(callback);
  queue_->note_callback();
}

void Proxy::hand_over(Layer &layer, const Callback &callback) {
  layer.afterwards.emplace_back([callback, handle = handle_, batch = batch_, failure = failure_] {
    auto *pending = new PendingCallback{callback, handle};
    const cl_int status = batch ? next().clSetEventCallback(opencl::native_event(*batch),
                                                            callback.status, call_program, pending)
                                : failure;
    if (status != CL_SUCCESS)
      call_program(handle, status, pending);
  });
}

void Proxy::tie_handle(Layer &layer) {
  if (!std::exchange(spent_, true))
    add_callback(layer, {CL_COMPLETE, complete_handle, nullptr});
}

bool Proxy::is_polled() {
  return std::exchange(asked_at_, queue_->launches_seen()) == queue_->launches_seen();
}

WaitList::WaitList(Layer &layer, cl_uint count, const cl_event *events, std::string_view cause)
    : given_(events) {
  for (cl_uint i = 0; events && i < count; ++i) {
    Proxy *proxy = find_proxy(layer, events[i]);
    if (!proxy)
      continue;
    if (replaced_.empty())
      replaced_.assign(events, events + count);
    replaced_[i] = proxy->for_driver(cause);
  }
}

} // namespace kweld::layer
