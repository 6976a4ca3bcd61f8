#include "jit/emit/emit.h"

#include <set>

namespace kweld::jit {
namespace {

/// A limit is met again by each launch that tries to join a full step, so it counts once for a
/// step.
Launches place_of(const Refusal &refusal, const Plan &plan) {
  if (refusal.reason == Reason::resource_limit)
    for (const Step &step : plan.steps)
      if (llvm::is_contained(step.launches, refusal.launches.front()))
        return step.launches;
  return refusal.launches;
}

} // namespace

std::vector<Refusal> standing_refusals(const Plan &plan, std::vector<Refusal> refusals) {
  std::set<std::tuple<Reason, Launches, std::string>> seen;
  llvm::erase_if(refusals, [&](const Refusal &refusal) {
    const auto joins_them = [&](const Step &step) {
      return llvm::is_contained(step.launches, refusal.launches.front()) &&
             llvm::is_contained(step.launches, refusal.launches.back());
    };
    const bool is_cut = refusal.reason <= Reason::resource_limit && refusal.launches.size() > 1;
    return (is_cut && llvm::any_of(plan.steps, joins_them)) ||
           !seen.emplace(refusal.reason, place_of(refusal, plan), refusal.buffer).second;
  });
  return refusals;
}

} // namespace kweld::jit
