#pragma once

#include "runtime/execute/backend.h"

#include <level_zero/ze_api.h>

// Lets the engine work on objects that a program made itself. Level Zero counts no references, so
// each must outlive its wrapper and all that is made from it, which keep its `owner` if one is
// given. No wrapper destroys its object.

namespace kweld::level_zero {

Result<std::shared_ptr<Context>> adopt_context(ze_driver_handle_t driver, ze_device_handle_t device,
                                               ze_context_handle_t context,
                                               std::shared_ptr<const void> owner = nullptr);

/// An in-order queue on an immediate compute list. Its commands also keep their places among
/// those that the program appends: if the list is not in order, barriers see to that. The program
/// must not append during a call to the queue.
Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, ze_command_list_handle_t list,
                                                 bool list_is_in_order);

/// The same for an ordinary list, which runs later, and perhaps often. So its commands have no
/// events, and the caller keeps what they use.
Result<std::shared_ptr<DriverQueue>>
adopt_ordinary_list(Context &context, ze_command_list_handle_t list, bool list_is_in_order);

std::shared_ptr<Allocation> adopt_memory(void *start, std::uint64_t size,
                                         MemoryKind kind = MemoryKind::device);

/// Its `make_kernel` makes a kernel of the engine's own, which leaves the program's as they are.
std::shared_ptr<Module> adopt_module(Context &context, ze_module_handle_t module,
                                     std::shared_ptr<const void> owner);

ze_event_handle_t native_event(const DriverEvent &event);

} // namespace kweld::level_zero
