#pragma once

#include "jit/legality/layout.h"
#include "passes/analysis/dependence.h"

#include <map>

namespace kweld::jit {

using passes::Overlap;

/// How two nodes share one memory.
struct Dependence {
  std::uint32_t memory = 0;
  Overlap overlap = Overlap::nobody;
  /// Only a property says so.
  bool trusted = false;
  const passes::Access *first = nullptr;
  const passes::Access *second = nullptr;
};

/// The dependences of one node on an earlier one, inside a kernel.
struct Edge {
  const Node *first = nullptr;
  const Node *second = nullptr;
  /// The last is `anybody` if they cannot be fused.
  std::vector<Dependence> dependences;
  bool needs_barrier = false;
  /// What would have let them be fused.
  std::vector<Condition> missed;

  [[nodiscard]] bool is_fatal() const {
    return !dependences.empty() && dependences.back().overlap == Overlap::anybody;
  }
};

/// Judges each pair once, however many candidate clusters it appears in.
class Edges {
public:
  Edges(const Graph &graph, Context &context) : graph_(graph), context_(context) {}

  /// Its guards are in addition to those of the nodes.
  const Guarded<Edge> &of(const Node &first, const Node &second, const Layout &layout);

private:
  Edge judge(const Node &first, const Node &second, const passes::Correspondence &items,
             Proof &proof);
  std::optional<Overlap> asserted_overlap(const Dependence &dependence, const Edge &edge,
                                          const passes::Correspondence &items, Proof &proof);

  using Identities = llvm::SmallVector<std::pair<bool, std::int64_t>, 3>;
  const Graph &graph_;
  Context &context_;
  std::map<std::tuple<const Node *, const Node *, Identities>, Guarded<Edge>> known_;
};

} // namespace kweld::jit
