#include "runtime/record/traces/device_clock.h"

namespace kweld::record {

/// It takes a fill, since NVIDIA's markers only repeat the time of the command before them.
Result<> DeviceClock::read_after(const DriverEventPtr &event, Listener listener) {
  constexpr std::string_view pattern = "tick";
  if (!queue_) {
    KWELD_ASSIGN(word_, context_.allocate(MemoryKind::buffer, pattern.size()));
    KWELD_ASSIGN(queue_, context_.make_queue({.profiling = true}));
  }
  DriverEventPtr stamp;
  KWELD_TRY(queue_->fill(*word_, 0, pattern.size(), pattern, {{&event, 1}, &stamp}));
  KWELD_TRY(queue_->flush());
  return stamp->on_complete([stamp, listener = std::move(listener)](const Result<> &) {
    listener(stamp->timestamps().map(&Timestamps::ended));
  });
}

} // namespace kweld::record
