#include "jit/legality/internalization.h"

#include "passes/analysis/coverage.h"
#include "passes/rules.h"

namespace kweld::jit {
namespace {

bool overwrites(const Node &later, const Cluster &cluster, std::uint32_t memory, Context &context,
                Proof &proof) {
  const auto cover = passes::find_cover(later.stage, memory, proof);
  if (!cover)
    return false;
  for (const Node *node : cluster.originals)
    for (const passes::Access &access : node->stage.accesses)
      if (access.memory == memory && access.touch.writes &&
          !passes::covers(*cover, access.bytes(), context.memory_size(memory), proof))
        return false;
  return true;
}

bool is_dead_after(const Cluster &cluster, std::uint32_t memory,
                   llvm::ArrayRef<std::uint32_t> later, const Graph &graph, Context &context,
                   Proof &proof) {
  for (const std::uint32_t launch : later) {
    const AnalysedLaunch &next = graph.launches[launch];
    if (next.reads[memory] && passes::enforced(passes::Rule::live_stores))
      return false;
    if (next.writes[memory] && next.node && !context.request.memories[memory].dead &&
        proof.attempt(
            [&] { return overwrites(proof.use(*next.node), cluster, memory, context, proof); }))
      return true;
  }
  return context.request.memories[memory].dead || honours_promotion(cluster, memory, graph);
}

} // namespace

std::vector<std::uint32_t> dead_after(const Cluster &cluster, llvm::ArrayRef<std::uint32_t> later,
                                      const Graph &graph, Context &context, Proof &proof) {
  llvm::BitVector written;
  for (const Node *node : cluster.nodes)
    written |= node->writes;
  std::vector<std::uint32_t> dead;
  for (const unsigned memory : written.set_bits())
    if (is_dead_after(cluster, memory, later, graph, context, proof))
      dead.push_back(memory);
  return dead;
}

void drop_dead_nodes(Cluster &cluster) {
  llvm::BitVector wanted(cluster.nodes.front()->writes.size(), true);
  for (const std::uint32_t memory : cluster.dead)
    wanted.reset(memory);
  Nodes kept;
  for (const Node *node : llvm::reverse(cluster.nodes))
    if (node->writes.anyCommon(wanted) || node == cluster.nodes.back()) {
      kept.insert(kept.begin(), node);
      wanted |= node->reads;
    }
  llvm::erase_if(cluster.edges, [&](const Edge *edge) {
    return !llvm::is_contained(kept, edge->first) || !llvm::is_contained(kept, edge->second);
  });
  llvm::erase_if(cluster.layout.reshaped,
                 [&](const Node *node) { return !llvm::is_contained(kept, node); });
  cluster.nodes = std::move(kept);
}

} // namespace kweld::jit
