#include "runtime/frontends/c_api/queue.h"

#include "runtime/frontends/c_api/batch.h"

namespace kweld::c_api {
namespace {

Result<> submit(kweld_queue &queue, const kweld_batch &batch, std::uint32_t flags) {
  KWELD_ASSIGN(const FusionOptions options, options_from(flags));
  Queue &commands = *queue.commands;
  if (&commands.engine() != batch.host->engine.get())
    return invalid("the batch and the queue belong to different contexts");
  for (const auto &[name, memory] : batch.names)
    if (memory.argument_kind == KWELD_ARGUMENT_IDENTITY)
      return invalid("a batch with an identity for an argument can only be compiled");

  const std::lock_guard lock(queue.submitting);
  for (Launch launch : batch.batch.launches)
    KWELD_TRY(commands.record(launch));
  for (const Memory *memory : batch.batch.dead)
    commands.mark_dead(*memory);
  return (flags & KWELD_UNFUSED) != 0 ? commands.issue_unfused() : commands.fuse(options);
}

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_status kweld_queue_submit(kweld_queue *queue, const kweld_batch *batch, uint32_t flags) {
  return enter({queue, batch}, [&] { return submit(*queue, *batch, flags); });
}

void kweld_queue_release(kweld_queue *queue) { delete queue; }
