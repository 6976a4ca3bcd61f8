#include "jit/plan/streams.h"

#include "jit/plan/cost.h"

#include <map>

namespace kweld::jit {
namespace {

/// A smaller memory is read again before anything can evict it; a larger one does not fit.
constexpr std::int64_t least_kept_bytes = 1 << 20;
constexpr std::int64_t most_kept_bytes = 32 << 20;
/// So much would not stay in the cache for the next kernel anyway.
constexpr std::int64_t least_streamed_bytes = 64 << 20;
/// One pass may both load and store, and idle work-items count too.
constexpr double most_traffic_of_one_pass = 4;

/// How many times over the kernel moves each memory's bytes, in the sample.
std::map<std::uint32_t, double> passes_over_memories(const Group &group, Workspace &workspace) {
  std::map<std::uint32_t, double> passes;
  for (const Member *member : group.members)
    for (const passes::Access &access : member->stage.accesses)
      if (access.size.is_defined())
        passes[access.memory] +=
            executions(access, *member, 1e6) * static_cast<double>(access.size.sample()) /
            static_cast<double>(
                std::max<std::int64_t>(workspace.memory_size(access.memory).sample(), 1));
  return passes;
}

} // namespace

std::vector<std::uint32_t> streamed_memories(const Group &group, Workspace &workspace) {
  if (workspace.job.device.format != CodeFormat::ptx)
    return {};
  std::vector<std::uint32_t> passed_once;
  Uniform longest = 0;
  Uniform kept = 0;
  for (const auto &[memory, passes] : passes_over_memories(group, workspace))
    if (passes > most_traffic_of_one_pass) {
      kept = kept + workspace.memory_size(memory);
    } else {
      passed_once.push_back(memory);
      longest = greatest(longest, workspace.memory_size(memory));
    }
  if (kept.is(0) || longest.is(0))
    return {};

  const Uniform pays = at_most(least_kept_bytes, kept) * at_most(kept, most_kept_bytes) *
                       at_most(least_streamed_bytes, longest);
  const bool pays_now = holds(pays.sample());
  workspace.assumptions.denied.push_back(pays_now ? negation(pays) : pays);
  llvm::erase_if(passed_once, [&](std::uint32_t memory) {
    return !pays_now || workspace.memory_size(memory).sample() < least_streamed_bytes;
  });
  return passed_once;
}

} // namespace kweld::jit
