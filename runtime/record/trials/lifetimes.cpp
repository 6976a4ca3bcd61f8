#include "runtime/record/trials/lifetimes.h"

#include <algorithm>

namespace kweld::record {

std::vector<Lifetime> lifetimes_under(const Plan &plan, const Request &request) {
  std::vector<Lifetime> lifetimes(request.memories.size());
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    const Step &step = plan.steps[at];
    const auto use = [&](std::uint32_t memory) {
      lifetimes[memory] = {std::min(lifetimes[memory].first, at), at};
    };
    if (step.fused) {
      for (const ArgumentSource &source : step.fused->arguments)
        if (source.kind == SourceKind::memory)
          use(source.index);
      continue;
    }
    for (const std::uint32_t launch : step.launches)
      for (const ArgumentShape &argument : request.launches[launch].arguments) {
        if (argument.kind == ArgumentKind::pointer)
          use(argument.pointer.memory);
        for (const EmbeddedShape &embedded : argument.embedded)
          use(embedded.pointer.memory);
      }
  }
  return lifetimes;
}

} // namespace kweld::record
