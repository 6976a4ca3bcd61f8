#pragma once

#include "jit/legality/edges.h"

namespace kweld::jit {

/// A way to run some launches as one kernel, which has yet to be checked.
struct Candidate {
  /// In the order of the batch, with the node of each.
  Launches launches;
  Nodes originals;
  /// What the kernel runs in their place.
  Nodes nodes;
  Reshape reshape = Reshape::other_dimensions;
  /// The memories that a node computes for itself in place of reading another item's store.
  std::vector<std::uint32_t> recomputed;

  [[nodiscard]] std::size_t place_of(const Node *node) const {
    return llvm::find(nodes, node) - nodes.begin();
  }
};

/// Launches that may run as one kernel, and how.
struct Cluster : Candidate {
  Layout layout;
  /// One for each pair of nodes whose order matters.
  std::vector<const Edge *> edges;
  /// The memories whose stores need not last.
  std::vector<std::uint32_t> dead;

  /// The widest overlap in one memory, and whether a property is trusted for any of it.
  [[nodiscard]] Dependence dependence_on(std::uint32_t memory) const;
  /// That the kernel has no work-items beyond the node's own, if the node needs it so.
  [[nodiscard]] Condition gives_whole_range(const Node &node) const;
  /// Shrinks a kernel of one dimension to the range of `host`, which needs its groups. Items with
  /// equal numbers still share a thread, and those of one group a group. False if it cannot.
  bool repeat_longer_nodes(const Node &host, Proof &proof);
};

/// Why launches cannot be one kernel.
struct Cut {
  Refusal refusal;
  /// The conditions that would have let them.
  std::vector<Condition> missed;
  /// The dependence that is to blame, if one is.
  const Edge *edge = nullptr;
  /// The launch that had better start the next kernel, if one is known.
  std::optional<std::uint32_t> culprit;
};

/// A cut for which no pair of the launches is to blame.
tl::unexpected<Cut> cut_among(const Launches &launches, Reason reason, std::string detail,
                              const Graph &graph);

/// The most that one fused kernel may take.
inline constexpr std::size_t max_kernel_parameters = 255;

/// The legality check. Its guards are in addition to those of the candidate's nodes. It goes no
/// further with a layout that `is_wanted` turns down.
tl::expected<Guarded<Cluster>, Cut>
check_cluster(const Candidate &candidate, Edges &edges, const Graph &graph, Context &context,
              llvm::function_ref<bool(const Layout &)> is_wanted);

} // namespace kweld::jit
