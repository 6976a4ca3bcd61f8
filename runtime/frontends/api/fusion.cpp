#include "runtime/frontends/api/internals.h"
#include "runtime/frontends/api/stream.h"

#include <kweld/fusion.hpp>

namespace kweld {

fusion_wrapper::fusion_wrapper(const queue &wrapped) : queue_(wrapped) {
  if (!wrapped.ext_codeplay_supports_fusion())
    throw exception(errc::invalid, "the queue was made without property::queue::enable_fusion");
}

bool fusion_wrapper::is_in_fusion_mode() const { return detail::stream_of(queue_)->fusion() != 0; }

void fusion_wrapper::start_fusion() { detail::stream_of(queue_)->start_fusion(); }

void fusion_wrapper::cancel_fusion() { detail::stream_of(queue_)->cancel_fusion(""); }

event fusion_wrapper::complete_fusion(property_list properties) {
  const auto &stream = detail::stream_of(queue_);
  return detail::make_event(stream->complete_fusion(properties), stream);
}

} // namespace kweld
