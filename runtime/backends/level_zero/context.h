#pragma once

#include "runtime/backends/level_zero/clock.h"
#include "runtime/backends/level_zero/event_pool.h"

namespace kweld::level_zero {

/// Anything that pending commands may need. Letting go of the last reference destroys it.
using Resource = std::shared_ptr<const void>;

/// What a context needs of a stream of commands.
class ResourceKeeper {
public:
  /// Keeps the resource until the commands submitted so far have completed.
  virtual void keep_until_idle(const Resource &resource) = 0;
  /// Lets go of what completed commands needed, waiting for them if asked to.
  virtual Result<> collect(bool wait) = 0;

protected:
  ~ResourceKeeper() = default;
};

/// The index of an engine within its family, which counts as busy while this lives.
using EngineLease = std::shared_ptr<const std::uint32_t>;

/// A Level Zero context on one device. Every object made in it keeps it alive.
class ZeContext final : public Context, public std::enable_shared_from_this<ZeContext> {
public:
  ZeContext(Capabilities capabilities, ze_context_handle_t handle, bool owns_handle,
            Resource owner = nullptr);

  [[nodiscard]] const Device &device() const override { return capabilities_.description; }

  // These are in module.cpp, memory.cpp and queue.cpp, beside what they make.
  [[nodiscard]] bool accepts(const Program &program) const override;
  Result<std::shared_ptr<Module>> build(const Program &program) override;
  Result<std::shared_ptr<Module>> load(const DeviceCode &code) override;
  Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                              const std::string &build_options) override;
  [[nodiscard]] bool supports(MemoryKind kind) const override;
  Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) override;
  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) override;

  [[nodiscard]] const Capabilities &capabilities() const { return capabilities_; }
  [[nodiscard]] ze_context_handle_t handle() const { return handle_.get(); }
  [[nodiscard]] ze_device_handle_t device_handle() const { return capabilities_.device; }
  Clock &clock() { return clock_; }
  EventPool &event_pool(EventFlavor flavor);

  /// The engine of the family that the fewest lists use.
  EngineLease lease_engine(const QueueFamily &family);

  void add_stream(ResourceKeeper &stream);
  void remove_stream(ResourceKeeper &stream);

  /// Level Zero destroys things at once, in use or not, and a kernel may reach any allocation. So
  /// this keeps the resource until every command issued so far has completed.
  void release_when_idle(const Resource &resource);
  /// Lets go of the resources whose commands have completed, waiting for them if asked to.
  void collect(bool wait);

private:
  Resource owner_;
  Capabilities capabilities_;
  Owned<ze_context_handle_t, &Functions::zeContextDestroy> handle_;
  Clock clock_;
  std::mutex mutex_;
  std::array<std::optional<EventPool>, 4> event_pools_;
  std::vector<std::vector<EngineLease>> engines_;
  /// Taken before any stream's own mutex.
  std::mutex streams_mutex_;
  std::vector<ResourceKeeper *> streams_;
};

using ZeContextPtr = std::shared_ptr<ZeContext>;

/// Where the device finds a byte of one of this back end's allocations, buffers included.
char *device_address(const Allocation &allocation, std::uint64_t offset);

} // namespace kweld::level_zero
