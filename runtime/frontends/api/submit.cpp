#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/kernel_launch.h"
#include "runtime/frontends/api/transfer.h"

#include <algorithm>

namespace kweld::detail {
namespace {

/// The events of other streams. A stream's own commands run in order anyway.
std::vector<EventPtr> issue_foreign_events(const command &work, Stream &stream) {
  std::vector<EventPtr> foreign;
  for (const event &earlier : work.after) {
    const auto &state = internals::state_of(earlier);
    if (!state || state->stream.get() == &stream)
      continue;
    if (state->event->is_recorded())
      state->stream->cancel_fusion("another queue depends on one of its commands");
    if (&state->stream->owner() != &stream.owner()) {
      earlier.wait();
      continue;
    }
    checked(state->event->issue());
    foreign.push_back(state->event);
  }
  return foreign;
}

/// Whether a command that cannot be recorded has to run after those that are.
bool follows_fusion(const command &work, const Stream &stream, const Transfer *transfer) {
  if (stream.commands().recorded() == 0)
    return false;
  const auto is_recorded = [](const event &earlier) {
    const auto &state = internals::state_of(earlier);
    return state && state->event->is_recorded();
  };
  const auto conflicts = [&](const Requirement &need) {
    return need.storage->conflicts_with_fusion(stream, need.writes);
  };
  return stream.properties().has_property<property::queue::in_order>() ||
         std::ranges::any_of(work.after, is_recorded) ||
         std::ranges::any_of(work.requirements, conflicts) ||
         (transfer != nullptr && transfer->shares_memory_with(stream.commands()));
}

} // namespace

EventPtr submit(command &work, const std::shared_ptr<Stream> &stream) {
  Queue &commands = stream->commands();
  const bool is_kernel = work.operation == Operation::kernel;
  if (is_kernel)
    prepare_kernel(work, *stream);
  const std::vector<EventPtr> after = issue_foreign_events(work, *stream);

  const auto buffers_held =
      work.requirements.empty() ? std::unique_lock<std::mutex>() : buffer_state::lock_all();
  const auto stream_held = stream->lock();
  for (const Requirement &need : work.requirements)
    need.storage->place_on(stream, need.writes, is_kernel && need.has_offset);

  std::optional<Transfer> transfer;
  if (work.operation && !is_kernel)
    transfer.emplace(work, commands.engine());
  const bool can_be_fused = is_kernel ? complete_kernel(work, commands.engine().device())
                                      : transfer && transfer->can_be_fused();
  if (!can_be_fused && follows_fusion(work, *stream, transfer ? &*transfer : nullptr))
    stream->cancel_fusion("a command that cannot be fused, such as a copy to or from the host, "
                          "depends on it");

  const FusionNumber fusion = can_be_fused ? stream->fusion() : 0;
  for (const Requirement &need : work.requirements)
    need.storage->acquire(stream, fusion, need.writes, need.discards);

  EventPtr done;
  const Dependences dependences{after, &done};
  if (transfer)
    transfer->run(commands, fusion != 0, dependences);
  else if (!can_be_fused)
    checked(commands.marker(dependences));
  else if (fusion != 0)
    checked(commands.record(work.launch, dependences));
  else
    checked(commands.submit(work.launch, dependences));
  return done;
}

} // namespace kweld::detail
