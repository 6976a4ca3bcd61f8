#pragma once

#include "runtime/frontends/level_zero_proxy/objects.h"

// The two ways in which a command for an immediate list goes on: a lane takes it, or it is passed
// to the driver after all that was held back before it. All of this needs the context's lock.

namespace kweld::proxy {

/// What every call that appends a command has.
struct Append {
  /// The function's name.
  std::string_view call;
  ze_event_handle_t signal = nullptr;
  std::span<ze_event_handle_t> waits;
  /// Of a command that resets an event.
  ze_event_handle_t reset = nullptr;
};

/// Level Zero has no flush, so a program may poll its own memory for a command's result. This says
/// whether it could do that for this one, and no thread of ours would issue it.
bool awaits_host_polling(ContextState &context, const Command &command);

/// The lane that may take the command now, if any. The list may join another for it.
Lane *lane_for(ListState &list, const Append &append);

/// Takes the lane's blank command. False if it must go to the driver, which has all before it.
bool record_command(Lane &lane, ListState &list, const Append &append);

/// The same for a barrier, a wait or a signal, which joins the newest held command.
bool record_marker(ListState &list, const Append &append);

/// Readies the list for a call of the program's, and gives the events that the call must still wait
/// for. `ends_batch` is false if the lane has seen the command, or if it would have joined a batch.
Result<std::vector<ze_event_handle_t>> prepare_to_pass(ListState &list, const Append &append,
                                                       bool ends_batch);

} // namespace kweld::proxy
