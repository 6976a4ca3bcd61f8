#pragma once

#include "runtime/backends/level_zero/context.h"
#include "runtime/execute/backend.h"

namespace kweld::level_zero {

class Stream;

/// The event of one command. Whoever appends a command keeps its signal, and those that it waits
/// for, until it has completed: the driver's event goes back to its pool with the last reference.
class Signal final : public DriverEvent, public std::enable_shared_from_this<Signal> {
public:
  static Result<std::shared_ptr<Signal>> make(const ZeContextPtr &context, EventPool &pool,
                                              const Stream &stream);
  Signal(ZeContextPtr context, EventPool &pool, ze_event_handle_t handle, const Stream &stream);
  ~Signal() override;

  [[nodiscard]] ze_event_handle_t handle() const { return handle_; }
  [[nodiscard]] bool belongs_to(const Stream &stream) const { return stream_ == &stream; }
  /// Does not ask the driver.
  [[nodiscard]] bool known_complete() const { return complete_; }
  Result<bool> is_complete();

  Result<> wait() override;
  Result<EventStatus> status() override;
  Result<> on_complete(CompletionCallback callback) override;
  Result<Timestamps> timestamps() override;

private:
  ZeContextPtr context_;
  EventPool &pool_;
  ze_event_handle_t handle_;
  /// Only compared: the stream may be gone.
  const Stream *stream_;
  std::uint64_t submitted_ = 0;
  std::atomic<bool> complete_ = false;
};

using SignalPtr = std::shared_ptr<Signal>;

/// Level Zero has no callbacks, so one thread polls for as long as any is pending.
void call_when_complete(DriverEventPtr event, CompletionCallback callback);

} // namespace kweld::level_zero
