#pragma once

#include "runtime/execute/backend.h"

#include <level_zero/ze_api.h>

// Lets the engine work on objects that a program made itself. Level Zero counts no references, so
// each must outlive its wrapper and all that is made from it. No wrapper destroys its object.

namespace kweld::level_zero {

Result<std::shared_ptr<Context>> adopt_context(ze_driver_handle_t driver, ze_device_handle_t device,
                                               ze_context_handle_t context);

/// An in-order queue on an immediate compute list. Its commands also keep their places among
/// those that the program appends: if the list is not in order, barriers see to that. The program
/// must not append during a call to the queue.
Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, ze_command_list_handle_t list,
                                                 bool list_is_in_order);

std::shared_ptr<Allocation> adopt_memory(void *start, std::uint64_t size);

} // namespace kweld::level_zero
