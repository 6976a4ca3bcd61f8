#pragma once

#include "runtime/execute/event.h"
#include "runtime/execute/segments.h"
#include "runtime/model/request.h"

#include <algorithm>

namespace kweld {

/// A batch with its dependences and events. It is used again and again, for its storage.
struct Recording {
  Batch batch;
  std::vector<DriverEventPtr> after;
  /// On a profiling queue each launch has its own, if it wanted one. Elsewhere they share `whole`.
  std::vector<EventPtr> events;
  EventPtr whole;
  std::vector<std::vector<Argument>> spare_arguments;

  void add(Launch &launch) {
    batch.launches.push_back(std::move(launch));
    launch.arguments.clear(); // NOLINT(bugprone-use-after-move): the caller fills it again.
    if (!spare_arguments.empty()) {
      launch.arguments.swap(spare_arguments.back());
      spare_arguments.pop_back();
    }
  }

  void clear() {
    for (Launch &launch : batch.launches) {
      launch.arguments.clear();
      if (spare_arguments.size() < max_request_launches)
        spare_arguments.push_back(std::move(launch.arguments));
    }
    batch.launches.clear();
    batch.dead.clear();
    after.clear();
    events.clear();
    whole.reset();
  }

  [[nodiscard]] bool uses(const Memory &memory) const {
    // Memory is mostly released soon after its last use.
    return std::any_of(batch.launches.rbegin(), batch.launches.rend(), [&](const Launch &launch) {
      bool found = false;
      for_each_memory(launch, [&](Memory &each, Promotion) { found = found || &each == &memory; });
      return found;
    });
  }
};

} // namespace kweld
