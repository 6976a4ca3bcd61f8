#include "runtime/record/trials/peak_memory.h"

#include "runtime/model/cost.h"
#include "runtime/record/trials/lifetimes.h"

#include <algorithm>

namespace kweld::record {
namespace {

std::uint64_t peak_under(const Plan &plan, const BoundRequest &bound,
                         std::span<const Memory *const> filled) {
  const std::vector<Lifetime> lifetimes = lifetimes_under(plan, bound.request);
  std::vector<std::uint64_t> alive(plan.steps.size());
  for (std::size_t i = 0; i < lifetimes.size(); ++i) {
    const bool early = std::ranges::count(filled, bound.memories[i]) != 0;
    for (std::size_t at = early ? 0 : lifetimes[i].first;
         bound.request.memories[i].dead && at <= lifetimes[i].last; ++at)
      alive[at] += bound.memories[i]->size();
  }
  return std::ranges::max(alive);
}

} // namespace

bool raises_peak_memory(const Dispatch &dispatch, std::span<const Memory *const> filled) {
  const BoundRequest &bound = dispatch.bound;
  std::uint64_t temporary = 0;
  std::uint64_t lasting = 0;
  for (std::size_t i = 0; i < bound.memories.size(); ++i)
    (bound.request.memories[i].dead ? temporary : lasting) += bound.memories[i]->size();
  if (temporary <= affordable_peak(0, lasting))
    return false;
  const std::uint64_t plain = peak_under(unfused_plan(dispatch.batch.launches.size()), bound, {});
  return peak_under(dispatch.plan, bound, filled) > affordable_peak(plain, lasting);
}

} // namespace kweld::record
