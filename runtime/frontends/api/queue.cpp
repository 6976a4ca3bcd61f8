#include "runtime/frontends/api/command.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/stream.h"

namespace kweld {

detail::queue_state::~queue_state() { stream->close(); }

queue::queue(const device &target, property_list properties) : properties_(properties) {
  if (ext_codeplay_supports_fusion() && !target.get_info<info::device::supports_fusion>())
    throw exception(errc::invalid, "enable_fusion needs a device that takes SPIR-V or PTX, and " +
                                       target.get_info<info::device::name>() + " takes neither");
  state_ = std::make_shared<detail::queue_state>(
      detail::Stream::open(*detail::internals::state_of(target), properties));
}

device queue::get_device() const {
  return detail::internals::wrap<device>(state_->stream->owner());
}

void queue::wait() {
  state_->stream->cancel_fusion("the queue was waited for");
  detail::checked(state_->stream->commands().finish());
}

event queue::enqueue(handler &cgh) {
  return detail::make_event(detail::submit(*cgh.command_, state_->stream), state_->stream);
}

} // namespace kweld
