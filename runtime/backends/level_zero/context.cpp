#include "runtime/backends/level_zero/context.h"

#include "runtime/backends/level_zero/interop.h"

#include <algorithm>

namespace kweld::level_zero {

Result<std::shared_ptr<Context>> adopt_context(ze_driver_handle_t driver, ze_device_handle_t device,
                                               ze_context_handle_t context, Resource owner) {
  if (!driver || !device || !context)
    return fail(ErrorKind::invalid_argument, "a Level Zero driver, device or context is null");
  KWELD_TRY(open_loader());
  KWELD_ASSIGN(auto capabilities, query_device(driver, device));
  return std::make_shared<ZeContext>(std::move(capabilities), context, /*owns_handle=*/false,
                                     std::move(owner));
}

ZeContext::ZeContext(Capabilities capabilities, ze_context_handle_t handle, bool owns_handle,
                     Resource owner)
    : owner_(std::move(owner)), capabilities_(std::move(capabilities)),
      handle_(handle, {owns_handle}), clock_(capabilities_.device, capabilities_.timer) {}

EventPool &ZeContext::event_pool(EventFlavor flavor) {
  const std::scoped_lock lock(mutex_);
  auto &pool = event_pools_[(flavor.counter_based ? 2 : 0) + (flavor.timestamps ? 1 : 0)];
  return pool ? *pool : pool.emplace(handle(), device_handle(), flavor);
}

EngineLease ZeContext::lease_engine(const QueueFamily &family) {
  const std::scoped_lock lock(mutex_);
  engines_.resize(std::max<std::size_t>(engines_.size(), family.ordinal + 1));
  auto &leases = engines_[family.ordinal];
  while (leases.size() < family.engines)
    leases.push_back(std::make_shared<std::uint32_t>(leases.size()));
  return *std::ranges::min_element(leases, {}, [](const auto &lease) { return lease.use_count(); });
}

void ZeContext::add_stream(ResourceKeeper &stream) {
  const std::scoped_lock lock(streams_mutex_);
  streams_.push_back(&stream);
}

void ZeContext::remove_stream(ResourceKeeper &stream) {
  const std::scoped_lock lock(streams_mutex_);
  std::erase(streams_, &stream);
}

void ZeContext::release_when_idle(const Resource &resource) {
  if (driver_is_gone())
    return;
  const std::scoped_lock lock(streams_mutex_);
  for (ResourceKeeper *stream : streams_)
    stream->keep_until_idle(resource);
}

void ZeContext::collect(bool wait) {
  const std::scoped_lock lock(streams_mutex_);
  for (ResourceKeeper *stream : streams_) {
    // A stream's failure is reported to the stream's own user, at its next call.
    std::ignore = stream->collect(wait);
  }
}

} // namespace kweld::level_zero
