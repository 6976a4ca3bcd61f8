#include "runtime/execute/workspace.h"

#include "runtime/model/plan.h"

namespace kweld {

Result<Allocation *> Workspace::take(std::uint64_t bytes, const Clear &clear) {
  // Waiting for the last user instead would add an order that the program did not ask for.
  if (user_ && user_->status() != EventStatus::complete)
    memory_.reset();
  user_.reset();
  if (!memory_ || memory_->size() < bytes) {
    memory_.reset();
    KWELD_ASSIGN(auto fresh, context_.allocate(MemoryKind::buffer,
                                               std::max<std::uint64_t>(bytes, counter_bytes)));
    KWELD_TRY(clear(*fresh));
    memory_ = std::move(fresh);
  }
  return memory_.get();
}

} // namespace kweld
