#include "runtime/execute/segments.h"

#include "runtime/execute/built_program.h"
#include "runtime/model/request.h"

#include <algorithm>
#include <unordered_map>

namespace kweld {
namespace {

bool is_unfusable(const Launch &launch) {
  return launch.kernel &&
         (built_kernel_of(launch).excluded() || !built_kernel_of(launch).unreadable().empty());
}

Refusal refusal_for(const BuiltKernel &kernel) {
  return {.reason = kernel.excluded() ? Reason::excluded_kernel : Reason::unreadable_program,
          .launches = {0},
          .kernels = {kernel.name()},
          .detail = kernel.excluded() ? "" : kernel.unreadable()};
}

std::vector<Segment> cut_batch(const Batch &batch) {
  std::vector<Segment> segments;
  for (std::size_t i = 0; i < batch.launches.size(); ++i) {
    const Launch &launch = batch.launches[i];
    if (is_unfusable(launch))
      segments.push_back({{}, i, false, refusal_for(built_kernel_of(launch))});
    else if (segments.empty() || !segments.back().fusable)
      segments.push_back({{}, i, true, std::nullopt});
    else if (segments.back().batch.launches.size() == max_request_launches)
      segments.push_back({{},
                          i,
                          true,
                          Refusal{.reason = Reason::resource_limit,
                                  .detail = "a request holds at most " +
                                            std::to_string(max_request_launches) + " launches"}});
    segments.back().batch.options = batch.options;
    segments.back().batch.launches.push_back(launch);
  }
  return segments;
}

struct Lifetime {
  std::size_t first_segment = 0;
  std::size_t last_segment = 0;
  bool always_promoted = true;
};

std::unordered_map<Memory *, Lifetime> lifetimes_in(const std::vector<Segment> &segments) {
  std::unordered_map<Memory *, Lifetime> lifetimes;
  for (std::size_t s = 0; s < segments.size(); ++s)
    for (const Launch &launch : segments[s].batch.launches)
      for_each_memory(launch, [&](Memory &memory, Promotion promotion) {
        Lifetime &lifetime = lifetimes.try_emplace(&memory, Lifetime{s}).first->second;
        lifetime.last_segment = s;
        lifetime.always_promoted = lifetime.always_promoted && promotion != Promotion::none;
      });
  return lifetimes;
}

} // namespace

bool is_one_segment(const Batch &batch) {
  return batch.launches.size() <= max_request_launches &&
         std::ranges::none_of(batch.launches, is_unfusable);
}

std::vector<Segment> split_batch(const Batch &batch) {
  std::vector<Segment> segments = cut_batch(batch);
  const auto lifetimes = lifetimes_in(segments);
  const auto crosses_a_cut = [&](const std::shared_ptr<Memory> &memory) {
    const Lifetime &lifetime = lifetimes.at(memory.get());
    return lifetime.first_segment != lifetime.last_segment;
  };

  for (Segment &segment : segments)
    for (Launch &launch : segment.batch.launches)
      for (Argument &argument : launch.arguments)
        if ((argument.kind == ArgumentKind::pointer && crosses_a_cut(argument.memory)) ||
            std::ranges::any_of(argument.embedded, crosses_a_cut, &EmbeddedPointer::memory))
          argument.promotion = Promotion::none;

  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): `dead` is a set.
  for (const auto &[memory, lifetime] : lifetimes) {
    const bool lost_promotion =
        lifetime.always_promoted && lifetime.first_segment != lifetime.last_segment;
    const bool released = std::ranges::find(batch.dead, memory) != batch.dead.end();
    // A later kernel could reach memory that has an address through a pointer that it loads.
    const bool out_of_reach =
        !allocation_of(*memory).address() || lifetime.last_segment + 1 == segments.size();
    if (lost_promotion || (released && out_of_reach))
      segments[lifetime.last_segment].batch.dead.push_back(memory);
  }
  return segments;
}

} // namespace kweld
