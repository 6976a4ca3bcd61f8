#include "runtime/backends/level_zero/session.h"

#include <algorithm>

namespace kweld::level_zero {

Result<SessionPtr> Session::open(const Capabilities &capabilities) {
  const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  KWELD_TRY(
      check(ze().zeContextCreate(capabilities.driver, &description, &context), "create a context"));
  return std::make_shared<Session>(capabilities, context, /*owns_context=*/true);
}

Session::Session(Capabilities capabilities, ze_context_handle_t context, bool owns_context)
    : capabilities_(std::move(capabilities)), context_(context, {owns_context}),
      clock_(capabilities_.device, capabilities_.timer) {}

EventPool &Session::event_pool(EventFlavor flavor) {
  const std::scoped_lock lock(mutex_);
  auto &pool = event_pools_[(flavor.counter_based ? 2 : 0) + (flavor.timestamps ? 1 : 0)];
  return pool ? *pool : pool.emplace(context(), device(), flavor);
}

EngineLease Session::lease_engine(const EngineGroup &group) {
  const std::scoped_lock lock(mutex_);
  engines_.resize(std::max<std::size_t>(engines_.size(), group.ordinal + 1));
  auto &leases = engines_[group.ordinal];
  while (leases.size() < group.engines)
    leases.push_back(std::make_shared<std::uint32_t>(leases.size()));
  return *std::ranges::min_element(leases, {}, [](const auto &lease) { return lease.use_count(); });
}

void Session::add_stream(ResourceKeeper &stream) {
  const std::scoped_lock lock(streams_mutex_);
  streams_.push_back(&stream);
}

void Session::remove_stream(ResourceKeeper &stream) {
  const std::scoped_lock lock(streams_mutex_);
  std::erase(streams_, &stream);
}

void Session::release_when_idle(const Resource &resource) {
  if (driver_is_gone())
    return;
  const std::scoped_lock lock(streams_mutex_);
  for (ResourceKeeper *stream : streams_)
    stream->keep_until_idle(resource);
}

void Session::collect(bool wait) {
  const std::scoped_lock lock(streams_mutex_);
  for (ResourceKeeper *stream : streams_) {
    // A stream's failure is reported to the stream's own user, at its next call.
    std::ignore = stream->collect(wait);
  }
}

} // namespace kweld::level_zero
