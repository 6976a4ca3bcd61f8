#pragma once

#include "runtime/backends/level_zero/loader.h"

#include <mutex>

namespace kweld::level_zero {

struct EventFlavor {
  /// Signalled by in-order lists only. They need no reset.
  bool counter_based = false;
  bool timestamps = false;
};

/// Events of one flavor, made on demand and used again. Safe from any thread.
class EventPool {
public:
  EventPool(ze_context_handle_t context, ze_device_handle_t device, EventFlavor flavor)
      : context_(context), device_(device), flavor_(flavor) {}

  [[nodiscard]] EventFlavor flavor() const { return flavor_; }

  Result<ze_event_handle_t> take();
  /// No pending command may signal the event or wait for it.
  void give_back(ze_event_handle_t event);

private:
  ze_context_handle_t context_;
  ze_device_handle_t device_;
  EventFlavor flavor_;
  std::mutex mutex_;
  std::vector<Owned<ze_event_pool_handle_t, &Functions::zeEventPoolDestroy>> blocks_;
  std::vector<Owned<ze_event_handle_t, &Functions::zeEventDestroy>> events_;
  std::vector<ze_event_handle_t> idle_;

  Result<> add_block();
};

} // namespace kweld::level_zero
