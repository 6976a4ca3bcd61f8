#pragma once

#include "runtime/model/launch.h"
#include "runtime/model/refusal.h"

#include <optional>

namespace kweld {

/// Consecutive launches of a batch that make one request, or one launch that cannot be in any.
struct Segment {
  Batch batch;
  /// Where its first launch is in the whole batch.
  std::size_t first = 0;
  bool fusable = true;
  /// Why it stands apart from the launches before it.
  std::optional<Refusal> refusal;
};

/// Whether the batch can be one request as it is.
bool is_one_segment(const Batch &batch);

/// A memory that is dead or promoted in the batch is so in a segment only if no later one could
/// read it.
std::vector<Segment> split_batch(const Batch &batch);

/// Calls `visit(memory, promotion)` for each way in which the launch names a memory.
template <class Visit> void for_each_memory(const Launch &launch, Visit visit) {
  for (const Argument &argument : launch.arguments) {
    if (argument.kind == ArgumentKind::pointer)
      visit(*argument.memory, argument.promotion);
    for (const EmbeddedPointer &pointer : argument.embedded)
      visit(*pointer.memory, argument.promotion);
  }
}

} // namespace kweld
