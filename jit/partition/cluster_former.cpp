#include "jit/partition/cluster_former.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "jit/legality/internalization.h"
#include "passes/analysis/exchange.h"
#include "support/assert.h"

namespace kweld::jit {
namespace {

constexpr std::size_t max_rewrites = 32;

/// Whether the dependence is one that recomputing could remove, were that not too dear.
bool is_too_costly(const Edge &edge, const CostModel &cost) {
  const Dependence &dependence = edge.dependences.back();
  const Node &writer = *edge.first;
  return dependence.first->touch.writes && dependence.second->touch.reads && !writer.needs_groups &&
         !has_loop(*writer.stage.function) &&
         !cost.recomputing_pays(writer.stage, edge.second->stage, dependence.memory);
}

} // namespace

ClusterFormer::Formed ClusterFormer::form(const Launches &launches, bool attaches_maps) {
  auto plain = form(launches, Reshape::other_dimensions, Remedy::none, attaches_maps);
  if (plain || plain.error().refusal.reason == Reason::resource_limit ||
      plain.error().refusal.reason == Reason::nothing_to_gain)
    return plain;
  const std::vector<LaunchShape> &shapes = context_.request.launches;
  const bool has_rows =
      llvm::any_of(launches, [&](auto launch) { return shapes[launch].dimensions > 1; });
  if (has_rows)
    if (auto reshaped = form(launches, Reshape::other_shapes, Remedy::none, attaches_maps))
      return reshaped;
  if (llvm::any_of(launches, [&](auto launch) { return shapes[launch].offset_at; }))
    if (auto aligned =
            form(launches, Reshape::other_dimensions, Remedy::align_offsets, attaches_maps))
      return aligned;
  auto fused = form(launches, Reshape::other_dimensions, Remedy::fuse_producers, attaches_maps);
  if (fused)
    return fused;
  for (const Reshape reshape : {Reshape::other_dimensions, Reshape::other_shapes}) {
    if (reshape == Reshape::other_shapes && !has_rows)
      break;
    auto regrouped = form(launches, reshape, Remedy::regroup, attaches_maps);
    if (regrouped)
      return regrouped;
    // Groups that differ are not to blame where a dependence would remain without them.
    if (!fused.error().edge && regrouped.error().edge)
      fused = std::move(regrouped);
  }
  if (fused.error().edge && is_too_costly(*fused.error().edge, cost_))
    fused.error().refusal.detail = "computing it again at each read would cost more";
  return fused;
}

ClusterFormer::Formed ClusterFormer::form(const Launches &launches, Reshape reshape, Remedy remedy,
                                          bool attaches_maps) {
  return Proof::run([&](Proof &proof) {
    Nodes nodes;
    for (const std::uint32_t launch : launches)
      nodes.push_back(&proof.use(*graph_.launches[launch].node));
    Formed formed = check({launches, nodes, nodes, reshape}, remedy, proof);
    for (std::size_t rewrites = 0; formed && attaches_maps && rewrites < max_rewrites; ++rewrites) {
      auto attached = with_map_attached(Sample::likely(*formed), proof);
      if (!attached)
        break;
      formed = std::move(*attached);
    }
    return formed.map([&](const Guarded<Cluster> &cluster) { return proof.use(cluster); });
  });
}

/// Checks the candidate, again after each rewrite. `proof` receives only the rewrites' guards.
ClusterFormer::Formed ClusterFormer::check(Candidate candidate, Remedy remedy, Proof &proof) {
  Nodes with_barriers;
  llvm::copy_if(candidate.nodes, std::back_inserter(with_barriers),
                std::mem_fn(&Node::has_barrier));
  if (!with_barriers.empty() &&
      !cost_.fusing_pays(stages_of(candidate.nodes), stages_of(with_barriers)))
    return cut_among(candidate.launches, Reason::nothing_to_gain,
                     "one with barriers does nearly all of the work", graph_);
  const auto is_wanted = [&](const Layout &layout) {
    return cost_.padding_pays(layout.extent, stages_of(candidate.nodes));
  };
  if (remedy == Remedy::regroup)
    rewrites_.dissolve_groups(candidate, proof);
  for (std::size_t rewrites = 0;; ++rewrites) {
    Formed checked = check_cluster(candidate, edges_, graph_, context_, is_wanted);
    const Edge *edge = checked ? nullptr : checked.error().edge;
    if (!edge || rewrites == max_rewrites || !rewrite(candidate, *edge, remedy, proof))
      return checked;
  }
}

bool ClusterFormer::rewrite(Candidate &candidate, const Edge &edge, Remedy remedy, Proof &proof) {
  const std::uint32_t memory = edge.dependences.back().memory;
  switch (remedy) {
  case Remedy::align_offsets:
    return rewrites_.align_offsets(candidate, edge, proof);
  case Remedy::fuse_producers:
    return rewrites_.fuse_producer(candidate, edge, memory, proof);
  case Remedy::regroup:
    return rewrites_.renumber_items(candidate, edge, proof) ||
           rewrites_.fuse_producer(candidate, edge, memory, proof) ||
           rewrites_.merge_items(candidate, edge, proof);
  default:
    return false;
  }
}

void ClusterFormer::blame_exchange(Refusal &refusal, const Launches &first,
                                   const Launches &second) {
  if (!llvm::is_contained({Reason::unknown_index, Reason::incompatible_ranges, Reason::driver_fault,
                           Reason::resource_limit},
                          refusal.reason))
    return;
  const auto search = [&](const Node &earlier, const Node &later) {
    const auto [known, is_new] = exchanges_.try_emplace({earlier.launch, later.launch});
    // Only the refusal's name rests on it, so its premises are dropped.
    if (is_new)
      Proof::conclude(
          [&](Proof &proof) {
            return passes::find_exchange(earlier.stage, later.stage, context_.table, search_budget_,
                                         proof);
          },
          [&](const passes::Access *found, const passes::Premises &) { known->second = found; });
    return known->second;
  };
  for (const std::uint32_t one : second)
    for (const std::uint32_t other : llvm::reverse(first)) {
      const Node &earlier = Sample::likely(*graph_.launches[std::min(one, other)].node);
      const Node &later = Sample::likely(*graph_.launches[std::max(one, other)].node);
      if (const auto *access = earlier.conflicts_with(later) ? search(earlier, later) : nullptr) {
        const Launches pair{earlier.launch, later.launch};
        refusal = graph_.refusal(
            Reason::cross_item_dependence, pair, access->memory, access->location,
            refusal.reason == Reason::unknown_index && refusal.launches == pair ? refusal.detail
                                                                                : "");
        return;
      }
    }
}

/// Where the driver cannot have a barrier under a test of the range, the kernel keeps that node's
/// range, and its threads loop over the items of longer nodes.
std::optional<Cut> ClusterFormer::give_whole_ranges(Cluster &cluster, Proof &proof) {
  for (const Node *node : cluster.nodes) {
    if (proof.assume(cluster.gives_whole_range(*node)))
      continue;
    const Node *longest = *std::ranges::max_element(cluster.nodes, {}, [&](const Node *each) {
      return each == node ? 0 : items_of(each->stage);
    });
    if (!cluster.layout.repeated.empty() || !cluster.repeat_longer_nodes(*node, proof) ||
        !proof.assume(cost_.repeating_pays(stages_of(cluster.layout.repeated), node->stage,
                                           cluster.layout.repeats_in_chunks)))
      return Cut{.refusal = graph_.refusal(Reason::driver_fault,
                                           {std::min(node->launch, longest->launch),
                                            std::max(node->launch, longest->launch)},
                                           std::nullopt, graph_.launches[node->launch].location,
                                           "a barrier in a kernel that has not the largest range"),
                 .culprit = node->launch};
  }
  return std::nullopt;
}

/// Moves one map of another shape into a node that it shares elements with. Both then have the
/// same address for an element, so its value passes in a register.
std::optional<Guarded<Cluster>> ClusterFormer::with_map_attached(const Cluster &cluster,
                                                                 Proof &proof) {
  // A promotion speaks of the items as launched, and gives the same gain.
  const auto is_promoted = [&](unsigned memory) {
    return graph_.promotions[memory] != Promotion::none;
  };
  const auto uses_promotion = [&](const Node *node) {
    return llvm::any_of(node->reads.set_bits(), is_promoted) ||
           llvm::any_of(node->writes.set_bits(), is_promoted);
  };
  for (const Edge *edge : cluster.edges) {
    const bool reader_moves = cluster.layout.is_reshaped(edge->second);
    if (reader_moves == cluster.layout.is_reshaped(edge->first) || uses_promotion(edge->first) ||
        uses_promotion(edge->second))
      continue;
    const auto direction = reader_moves ? passes::Direction::stores : passes::Direction::loads;
    for (const Dependence &dependence : edge->dependences)
      if (auto attached = proof.attempt([&]() -> std::optional<Guarded<Cluster>> {
            Candidate changed = static_cast<const Candidate &>(cluster);
            if (rewrites_.attach(changed, *edge, dependence.memory, direction, proof))
              if (Formed checked = check(std::move(changed), Remedy::none, proof))
                return *checked;
            return std::nullopt;
          }))
        return attached;
  }
  return std::nullopt;
}

tl::expected<Cluster, Cut> ClusterFormer::form_final(const Launches &launches,
                                                     llvm::ArrayRef<std::uint32_t> later,
                                                     Proof &proof) {
  const Formed formed = form(launches, true);
  if (!formed)
    return tl::unexpected(formed.error());
  Cluster cluster = proof.use(*formed);
  cluster.dead = dead_after(cluster, later, graph_, context_, proof);
  drop_dead_nodes(cluster);
  if (auto cut = give_whole_ranges(cluster, proof))
    return tl::unexpected(std::move(*cut));

  Layout &layout = cluster.layout;
  layout.needs_groups = llvm::any_of(cluster.nodes, std::mem_fn(&Node::needs_groups)) ||
                        llvm::any_of(cluster.edges, std::mem_fn(&Edge::needs_barrier));
  ensure(!layout.needs_groups || layout.local, "work-groups have a size");
  ensure(llvm::none_of(cluster.edges, std::mem_fn(&Edge::is_fatal)),
         "no dependence crosses work-groups");
  if (layout.reshaped.empty())
    layout.extent = enclosing_extent(cluster.nodes, layout);
  return cluster;
}

} // namespace kweld::jit
