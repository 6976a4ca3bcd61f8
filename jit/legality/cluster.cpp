#include "jit/legality/cluster.h"

#include "passes/images/texels.h"

namespace kweld::jit {
namespace {

constexpr std::size_t max_cluster_nodes = 128;
constexpr std::size_t max_cluster_instructions = 20'000;

/// The limit of the device or of the compiler that the nodes would exceed together, if any.
std::optional<std::string> exceeded_limit(const Nodes &nodes, const Graph &graph,
                                          const Device &device, Proof &proof) {
  std::size_t instructions = 0;
  Uniform local_bytes = 0;
  llvm::BitVector memories;
  for (const Node *node : nodes) {
    instructions += node->instructions;
    local_bytes = local_bytes + node->local_bytes;
    memories |= node->reads;
    memories |= node->writes;
  }
  const std::size_t lasting = count_if(memories.set_bits(), [&](unsigned memory) {
    return !graph.request.memories[memory].dead && graph.promotions[memory] == Promotion::none;
  });
  if (nodes.size() > max_cluster_nodes)
    return "more than " + std::to_string(max_cluster_nodes) + " launches";
  if (instructions > max_cluster_instructions)
    return "code size";
  if (lasting > max_kernel_parameters || lasting * sizeof(void *) > device.max_parameter_bytes)
    return "arguments";
  if (!proof.assume(local_bytes <= static_cast<std::int64_t>(device.local_memory_bytes)))
    return "local memory";
  return std::nullopt;
}

/// Stops at the first fatal edge. The nearest writer comes first: it is the one to rewrite.
const Edge *add_edges(Cluster &cluster, Edges &edges, Proof &proof) {
  const Nodes &nodes = cluster.nodes;
  for (std::size_t second = 1; second < nodes.size(); ++second)
    for (std::size_t first = second; first-- > 0;) {
      if (!nodes[first]->conflicts_with(*nodes[second]))
        continue;
      const Edge &edge = proof.use(edges.of(*nodes[first], *nodes[second], cluster.layout));
      if (edge.is_fatal())
        return &edge;
      cluster.edges.push_back(&edge);
    }
  return nullptr;
}

/// Whether the value rests on more than ids and scalars.
bool comes_from_memory(const llvm::Value *value, llvm::SmallPtrSetImpl<const llvm::Value *> &seen) {
  const auto *made = llvm::dyn_cast<llvm::Instruction>(value);
  return made && seen.insert(made).second &&
         (made->mayReadFromMemory() || llvm::any_of(made->operand_values(), [&](auto *operand) {
            return comes_from_memory(operand, seen);
          }));
}

/// A read that is clamped to an image's edge, or is no load, takes a neighbourhood of texels.
void explain_image(Refusal &refusal, const Dependence &dependence, const Context &context) {
  const ImageShape *image = context.request.image(dependence.memory);
  const passes::Touch &first = dependence.first->touch;
  const passes::Touch &second = dependence.second->touch;
  if (!image || refusal.reason != Reason::unknown_index)
    return;
  if (!passes::TexelFormat(image->format, context.profile.images).is_known() &&
      (first.reads || second.reads)) {
    refusal.reason = Reason::image_format;
  } else if (!first.is_plain() || !second.is_plain()) {
    refusal.reason = Reason::cross_item_dependence;
    refusal.detail = "a filter, a fractional coordinate or a read_write image may reach any texel";
  } else if (llvm::SmallPtrSet<const llvm::Value *, 16> seen;
             !comes_from_memory(*first.pointer, seen) &&
             !comes_from_memory(*second.pointer, seen)) {
    refusal.reason = Reason::cross_item_dependence;
  }
}

Cut cut_at(const Edge &edge, const Graph &graph, const Context &context) {
  const auto &[memory, overlap, trusted, first, second] = edge.dependences.back();
  const Reason reason = passes::reason_for(*first, *second);
  const bool first_is_to_blame =
      first->offset.has_opaque_term() && !second->offset.has_opaque_term();
  Cut cut{graph.refusal(reason, {edge.first->launch, edge.second->launch}, memory,
                        (first_is_to_blame ? first : second)->location),
          edge.missed, &edge};
  explain_image(cut.refusal, edge.dependences.back(), context);
  if (reason == Reason::index_may_wrap)
    for (const Node *node : {edge.first, edge.second})
      llvm::append_range(cut.missed, graph.launches[node->launch].node->missed());
  return cut;
}

} // namespace

Dependence Cluster::dependence_on(std::uint32_t memory) const {
  Dependence widest{memory};
  for (const Edge *edge : edges)
    for (const Dependence &dependence : edge->dependences)
      if (dependence.memory == memory) {
        widest.overlap = std::max(widest.overlap, dependence.overlap);
        widest.trusted = widest.trusted || dependence.trusted;
      }
  return widest;
}

Condition Cluster::gives_whole_range(const Node &node) const {
  if (!node.hazards.needs_whole_range)
    return Condition(1);
  const Box all = layout.reshaped.empty() ? enclosing_extent(nodes, layout) : layout.extent;
  return all[0] <= node.extent()[0] && all[1] <= node.extent()[1] && all[2] <= node.extent()[2];
}

bool Cluster::repeat_longer_nodes(const Node &host, Proof &proof) {
  if (layout.dimensions != 1 || !proof.assume(1 <= host.extent()[0]))
    return false;
  for (const Node *node : nodes) {
    if (proof.assume_case(passes::volume(node->extent()) <= host.extent()[0]))
      continue;
    if (node->needs_groups || passes::items_cooperate(*node->stage.function))
      return false;
    layout.repeated.push_back(node);
  }
  layout.repeats_in_chunks = llvm::none_of(edges, [&](const Edge *edge) {
    const bool first = llvm::is_contained(layout.repeated, edge->first);
    const bool second = llvm::is_contained(layout.repeated, edge->second);
    const auto is_shared = [&](const Dependence &each) {
      return each.overlap > (first && second ? Overlap::same_item : Overlap::nobody);
    };
    return (first || second) && llvm::any_of(edge->dependences, is_shared);
  });
  layout.extent = enclosing_extent(nodes, layout);
  return proof.assume(gives_whole_range(host));
}

tl::unexpected<Cut> cut_among(const Launches &launches, Reason reason, std::string detail,
                              const Graph &graph) {
  return tl::unexpected(Cut{graph.refusal(reason, {launches.front(), launches.back()}, std::nullopt,
                                          "", std::move(detail))});
}

tl::expected<Guarded<Cluster>, Cut>
check_cluster(const Candidate &candidate, Edges &edges, const Graph &graph, Context &context,
              llvm::function_ref<bool(const Layout &)> is_wanted) {
  return Proof::run([&](Proof &proof) -> tl::expected<Cluster, Cut> {
    const auto cut = [&](Reason reason, std::string detail) {
      auto made = cut_among(candidate.launches, reason, std::move(detail), graph);
      made.value().missed = proof.missed();
      return made;
    };
    if (auto limit = exceeded_limit(candidate.nodes, graph, context.device, proof))
      return cut(Reason::resource_limit, std::move(*limit));
    auto layout = lay_out(candidate.nodes, candidate.reshape, proof);
    if (!layout || !is_wanted(*layout))
      return cut(Reason::incompatible_ranges, "");

    Cluster cluster{candidate, std::move(*layout)};
    const Edge *fatal = add_edges(cluster, edges, proof);
    const bool adds_barrier =
        !fatal && llvm::any_of(cluster.edges, std::mem_fn(&Edge::needs_barrier));
    std::vector<Hazards> hazards;
    for (const Node *node : cluster.nodes)
      hazards.push_back(node->hazards);
    if (const auto objection = context.target->objection_to(
            hazards, adds_barrier, !fatal && (cluster.layout.needs_groups || adds_barrier)))
      return cut(objection->reason, objection->detail);
    if (fatal)
      return tl::unexpected(cut_at(*fatal, graph, context));
    return cluster;
  });
}

} // namespace kweld::jit
