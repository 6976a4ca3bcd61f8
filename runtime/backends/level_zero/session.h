#pragma once

#include "runtime/backends/level_zero/clock.h"
#include "runtime/backends/level_zero/event_pool.h"

namespace kweld::level_zero {

/// Anything that pending commands may need. Letting go of the last reference destroys it.
using Resource = std::shared_ptr<const void>;

/// What a session needs of a stream of commands.
class ResourceKeeper {
public:
  /// Keeps the resource until the commands submitted so far have completed.
  virtual void keep_until_idle(const Resource &resource) = 0;
  /// Lets go of what completed commands needed, waiting for them if asked to.
  virtual Result<> collect(bool wait) = 0;

protected:
  ~ResourceKeeper() = default;
};

/// The index of an engine within its group, which counts as busy while this lives.
using EngineLease = std::shared_ptr<const std::uint32_t>;

/// A Level Zero context on one device, and what the objects made in it share.
class Session {
public:
  static Result<std::shared_ptr<Session>> open(const Capabilities &capabilities);
  Session(Capabilities capabilities, ze_context_handle_t context, bool owns_context);

  [[nodiscard]] const Capabilities &capabilities() const { return capabilities_; }
  [[nodiscard]] ze_context_handle_t context() const { return context_.get(); }
  [[nodiscard]] ze_device_handle_t device() const { return capabilities_.device; }
  Clock &clock() { return clock_; }
  EventPool &event_pool(EventFlavor flavor);

  /// The engine of the group that the fewest lists use.
  EngineLease lease_engine(const EngineGroup &group);

  void add_stream(ResourceKeeper &stream);
  void remove_stream(ResourceKeeper &stream);

  /// Level Zero destroys things at once, in use or not, and a kernel may reach any allocation. So
  /// this keeps the resource until every command issued so far has completed.
  void release_when_idle(const Resource &resource);
  /// Lets go of the resources whose commands have completed, waiting for them if asked to.
  void collect(bool wait);

private:
  Capabilities capabilities_;
  Owned<ze_context_handle_t, &Functions::zeContextDestroy> context_;
  Clock clock_;
  std::mutex mutex_;
  std::array<std::optional<EventPool>, 4> event_pools_;
  std::vector<std::vector<EngineLease>> engines_;
  /// Taken before any stream's own mutex.
  std::mutex streams_mutex_;
  std::vector<ResourceKeeper *> streams_;
};

using SessionPtr = std::shared_ptr<Session>;

} // namespace kweld::level_zero
