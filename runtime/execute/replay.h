#pragma once

#include "runtime/compile/demand.h"
#include "runtime/model/request.h"

namespace kweld {

struct PlanSequence;

/// The latest batch that was dispatched with it, and where its plans are. A batch that matches it
/// finds them without a key.
struct Replay {
  BoundRequest bound;
  std::weak_ptr<PlanSequence> sequence;
  /// With one, plans are made by kweld-prepare, at the priority that it asks for.
  std::shared_ptr<Demand> demand;
};

} // namespace kweld
