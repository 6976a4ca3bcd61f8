#include "runtime/backends/level_zero/signal.h"

namespace kweld::level_zero {

Result<SignalPtr> Signal::make(const ZeContextPtr &context, EventPool &pool, const Stream &stream) {
  KWELD_ASSIGN(ze_event_handle_t handle, pool.take());
  auto signal = std::make_shared<Signal>(context, pool, handle, stream);
  if (pool.flavor().timestamps) {
    KWELD_ASSIGN(signal->submitted_, context->clock().now());
  }
  return signal;
}

Signal::Signal(ZeContextPtr context, EventPool &pool, ze_event_handle_t handle,
               const Stream &stream)
    : context_(std::move(context)), pool_(pool), handle_(handle), stream_(&stream) {}

Signal::~Signal() { pool_.give_back(handle_); }

Result<bool> Signal::is_complete() {
  if (complete_)
    return true;
  const ze_result_t result = ze().zeEventQueryStatus(handle_);
  if (result == ZE_RESULT_NOT_READY)
    return false;
  KWELD_TRY(check(result, "complete a command"));
  complete_ = true;
  return true;
}

Result<> Signal::wait() {
  // Also when known complete: Intel's driver prints a kernel's output here, not in a query.
  KWELD_TRY(check(ze().zeEventHostSynchronize(handle_, UINT64_MAX), "complete a command"));
  complete_ = true;
  return {};
}

Result<EventStatus> Signal::status() {
  KWELD_ASSIGN(const bool complete, is_complete());
  return complete ? EventStatus::complete : EventStatus::submitted;
}

Result<> Signal::on_complete(CompletionCallback callback) {
  call_when_complete(shared_from_this(), std::move(callback));
  return {};
}

Result<Timestamps> Signal::timestamps() {
  if (!pool_.flavor().timestamps)
    return fail(ErrorKind::invalid_argument, "the command's queue does not profile");
  KWELD_ASSIGN(const bool complete, is_complete());
  if (!complete)
    return fail(ErrorKind::invalid_argument, "the command has no times until it is complete");
  ze_kernel_timestamp_result_t recorded{};
  KWELD_TRY(check(ze().zeEventQueryKernelTimestamp(handle_, &recorded), "time a command"));
  return context_->clock().timestamps(submitted_, recorded.global);
}

} // namespace kweld::level_zero
