#include "runtime/backends/opencl/context.h"

namespace kweld::opencl {
namespace {

Result<> outcome_of(cl_int execution_status) {
  if (execution_status < 0)
    return driver_error("a command", execution_status);
  return {};
}

void CL_CALLBACK run_completion_callback(cl_event, cl_int status, void *data) {
  const std::unique_ptr<CompletionCallback> callback(static_cast<CompletionCallback *>(data));
  (*callback)(outcome_of(status));
}

class ClEvent final : public DriverEvent {
public:
  explicit ClEvent(EventHandle handle) : handle_(std::move(handle)) {}

  [[nodiscard]] cl_event native() const { return handle_.get(); }

  Result<> wait() override {
    cl_event event = native();
    const cl_int waited = handle_.cl().clWaitForEvents(1, &event);
    // The event knows why its command failed.
    if (waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
      KWELD_TRY(status());
    return check(waited, "clWaitForEvents");
  }

  Result<EventStatus> status() override {
    cl_int state = CL_QUEUED;
    KWELD_TRY(check(handle_.cl().clGetEventInfo(native(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof(state), &state, nullptr),
                    "clGetEventInfo"));
    KWELD_TRY(outcome_of(state));
    switch (state) {
    case CL_COMPLETE:
      return EventStatus::complete;
    case CL_RUNNING:
      return EventStatus::running;
    case CL_SUBMITTED:
      return EventStatus::submitted;
    default:
      return EventStatus::queued;
    }
  }

  Result<> on_complete(CompletionCallback callback) override {
    auto *passed = new CompletionCallback(std::move(callback));
    const cl_int set =
        handle_.cl().clSetEventCallback(native(), CL_COMPLETE, run_completion_callback, passed);
    if (set != CL_SUCCESS)
      delete passed;
    return check(set, "clSetEventCallback");
  }

  Result<Timestamps> timestamps() override {
    Timestamps times;
    KWELD_TRY(read_time(CL_PROFILING_COMMAND_QUEUED, times.queued));
    KWELD_TRY(read_time(CL_PROFILING_COMMAND_SUBMIT, times.submitted));
    KWELD_TRY(read_time(CL_PROFILING_COMMAND_START, times.started));
    KWELD_TRY(read_time(CL_PROFILING_COMMAND_END, times.ended));
    return times;
  }

private:
  Result<> read_time(cl_profiling_info moment, std::uint64_t &time) const {
    return check(
        handle_.cl().clGetEventProfilingInfo(native(), moment, sizeof(time), &time, nullptr),
        "clGetEventProfilingInfo");
  }

  EventHandle handle_;
};

} // namespace

DriverEventPtr wrap_event(EventHandle handle) {
  return std::make_shared<ClEvent>(std::move(handle));
}

DriverEventPtr adopt_event(Context &context, cl_event event) {
  return wrap_event(EventHandle::retain(ClContext::of(context).cl, event));
}

cl_event native_event(const DriverEvent &event) {
  return static_cast<const ClEvent &>(event).native();
}

} // namespace kweld::opencl
