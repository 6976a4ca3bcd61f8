#pragma once

#include "jit/cost/cost_model.h"
#include "jit/legality/cluster.h"
#include "passes/analysis/coverage.h"

#include <map>

namespace kweld::jit {

/// Removes a dependence between work-items by moving a node's items, or its code. Each call changes
/// the candidate and returns true, if it can. A node is made once, however many candidates have it.
class Rewrites {
public:
  explicit Rewrites(Context &context) : context_(context), cost_(context) {}

  /// Where the edge's first node writes `memory` and its second reads it elsewhere, runs one inside
  /// the other.
  bool fuse_producer(Candidate &candidate, const Edge &edge, std::uint32_t memory, Proof &proof);

  /// Makes the two one node: the reader runs where the writer stores, or the writer where the
  /// reader loads.
  bool attach(Candidate &candidate, const Edge &edge, std::uint32_t memory,
              passes::Direction direction, Proof &proof);

  /// Shifts one of the two so that equal global ids meet, if their offsets differ.
  bool align_offsets(Candidate &candidate, const Edge &edge, Proof &proof);

  /// Frees the nodes that need their groups only to work out their indices.
  bool dissolve_groups(Candidate &candidate, Proof &proof);

  /// Numbers the items of one of the two in the order of the memory that they share.
  bool renumber_items(Candidate &candidate, const Edge &edge, Proof &proof);

  /// Merges neighbouring items of one of the two, so that each has as many bytes as the other's.
  bool merge_items(Candidate &candidate, const Edge &edge, Proof &proof);

private:
  enum class Kind : std::uint8_t {
    shifted,
    inlined,
    prologue,
    epilogue,
    dissolved,
    renumbered,
    merged
  };
  /// The node that changes, the other one if there is one, and their memory. In place of that, a
  /// renumbering has the place of its access, and a merger its count.
  using Key = std::tuple<Kind, const Node *, const Node *, std::uint32_t>;

  /// Null if `rewrite` gives no stage.
  const Node *node_for(const Key &key, Proof &proof,
                       llvm::function_ref<std::optional<Stage>(Proof &)> rewrite);
  /// Puts that node in the place of the one that changes.
  bool replace(Candidate &candidate, const Key &key, Proof &proof,
               llvm::function_ref<std::optional<Stage>(Proof &)> rewrite);
  std::optional<Stage> shifted(const Node &node, const Node &other, Proof &proof);

  Context &context_;
  CostModel cost_;
  /// Their guards are in addition to those of the two nodes.
  std::map<Key, tl::expected<Guarded<Node>, bool>> made_;
};

} // namespace kweld::jit
