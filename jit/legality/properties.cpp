#include "jit/legality/internalization.h"

namespace kweld::jit {

bool honours_promotion(const Cluster &cluster, std::uint32_t memory, const Graph &graph) {
  const Promotion promotion = graph.promotions[memory];
  if (promotion == Promotion::none)
    return false;
  const bool read_by_other_items = llvm::is_contained(cluster.recomputed, memory) ||
                                   cluster.dependence_on(memory).overlap > Overlap::same_item;
  return std::ranges::includes(cluster.launches, graph.users_of(memory)) &&
         (promotion == Promotion::to_local || !read_by_other_items);
}

std::vector<Refusal> notes_on_properties(const Cluster &cluster, const Graph &graph) {
  std::vector<Refusal> notes;
  for (const Edge *edge : cluster.edges)
    for (const Dependence &dependence : edge->dependences) {
      const bool keeps_barrier =
          graph.request.options.no_barriers && dependence.overlap == Overlap::same_group;
      if (dependence.trusted || keeps_barrier)
        notes.push_back(graph.refusal(dependence.trusted ? Reason::property_trusted
                                                         : Reason::no_barriers_ignored,
                                      {edge->first->launch, edge->second->launch},
                                      dependence.memory, dependence.second->location));
    }
  return notes;
}

std::vector<Refusal> ignored_promotions(llvm::ArrayRef<Step> steps, const Graph &graph) {
  std::vector<Refusal> notes;
  for (const auto &[memory, promotion] : llvm::enumerate(graph.promotions)) {
    const auto internalizes = [memory = memory](const Step &step) {
      return step.fused && llvm::is_contained(step.fused->internalized, memory);
    };
    if (promotion != Promotion::none && llvm::none_of(steps, internalizes))
      notes.push_back(graph.refusal_of_memory(Reason::promotion_ignored, memory));
  }
  return notes;
}

} // namespace kweld::jit
