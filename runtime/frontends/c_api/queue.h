#pragma once

#include "runtime/execute/queue.h"
#include "runtime/frontends/c_api/context.h"

struct kweld_queue {
  const std::shared_ptr<kweld::Queue> commands;
  /// Keeps the launches of two threads' batches from being recorded as one.
  std::mutex submitting;
};
