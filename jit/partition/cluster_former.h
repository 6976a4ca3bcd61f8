#pragma once

#include "jit/partition/rewrites.h"

namespace kweld::jit {

/// Searches for a legal way to run launches as one kernel. It owns the nodes and the edges that its
/// clusters point to.
class ClusterFormer {
public:
  using Formed = tl::expected<Guarded<Cluster>, Cut>;

  ClusterFormer(const Graph &graph, Context &context)
      : graph_(graph), context_(context), cost_(context), edges_(graph, context),
        rewrites_(context) {}

  /// `launches` are in the order of the batch, and each has a node.
  Formed form(const Launches &launches, bool attaches_maps = false);

  /// The cluster as it is to be scheduled, given the launches that run after it: with maps of other
  /// shapes attached, without dead nodes, and with its final layout.
  tl::expected<Cluster, Cut> form_final(const Launches &launches,
                                        llvm::ArrayRef<std::uint32_t> later, Proof &proof);

  /// Where a refusal blames something that could be mended, but the two sets of launches can be
  /// seen to exchange data across the device, names that dependence instead.
  void blame_exchange(Refusal &refusal, const Launches &first, const Launches &second);

private:
  enum class Remedy : std::uint8_t { none, align_offsets, fuse_producers, regroup };

  Formed form(const Launches &launches, Reshape reshape, Remedy remedy, bool attaches_maps);
  Formed check(Candidate candidate, Remedy remedy, Proof &proof);
  bool rewrite(Candidate &candidate, const Edge &edge, Remedy remedy, Proof &proof);
  std::optional<Cut> give_whole_ranges(Cluster &cluster, Proof &proof);
  std::optional<Guarded<Cluster>> with_map_attached(const Cluster &cluster, Proof &proof);

  const Graph &graph_;
  Context &context_;
  CostModel cost_;
  Edges edges_;
  Rewrites rewrites_;
  /// For each pair of launches that was searched, the access that shows an exchange, or null.
  std::map<std::pair<std::uint32_t, std::uint32_t>, const passes::Access *> exchanges_;
  /// About a fifth of a second.
  std::size_t search_budget_ = 2'000'000;
};

} // namespace kweld::jit
