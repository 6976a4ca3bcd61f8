#include "jit/partition/rewrites.h"

#include "jit/analyse/node_builder.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/rules.h"
#include "passes/stage_passes.h"

#include <numeric>

namespace kweld::jit {
namespace {

bool passes_through(const Edge &edge, std::uint32_t memory) {
  return edge.first->writes[memory] && edge.second->reads[memory];
}

llvm::ArrayRef<const Node *> nodes_between(const Candidate &candidate, const Edge &edge) {
  return llvm::ArrayRef(candidate.nodes)
      .take_front(candidate.place_of(edge.second))
      .drop_front(candidate.place_of(edge.first) + 1);
}

/// The bytes by which the access moves on, on average, from one item to the next. Zero if unclear.
std::int64_t bytes_for_each_item(const passes::Access &access) {
  const passes::Term *highest = nullptr;
  for (const passes::Term &term : access.offset.terms)
    if (term.atom.is_digit_of(0) && term.atom.limit.is(0))
      highest = &term;
  if (!highest || access.offset.has_opaque_term() ||
      !Sample::likely(1 <= highest->scale && highest->scale % highest->atom.unit == 0))
    return 0;
  constexpr std::int64_t most = 1 << 20;
  return static_cast<std::int64_t>(
      Sample::estimate(least(highest->scale / highest->atom.unit, most)));
}

} // namespace

bool Rewrites::align_offsets(Candidate &candidate, const Edge &edge, Proof &proof) {
  for (const auto &[moved, fixed] :
       {std::pair(edge.first, edge.second), std::pair(edge.second, edge.first)})
    if (replace(candidate, {Kind::shifted, moved, fixed, 0}, proof,
                [&](Proof &own) { return shifted(*moved, *fixed, own); }))
      return true;
  return false;
}

std::optional<Stage> Rewrites::shifted(const Node &node, const Node &other, Proof &proof) {
  if (node.needs_groups || node.flattened || node.dimensions != other.dimensions)
    return std::nullopt;
  Box shift;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shift[dimension] = node.origin[dimension] - other.origin[dimension];
    if (!proof.assume(0 <= shift[dimension]) ||
        !Sample::likely(shift[dimension] <= other.extent()[dimension]))
      return std::nullopt;
  }
  if (Sample::likely(shift[0] + shift[1] + shift[2] == 0))
    return std::nullopt;
  return passes::shift_items(node.stage, shift, context_.stages);
}

bool Rewrites::dissolve_groups(Candidate &candidate, Proof &proof) {
  bool changed = false;
  for (const Node *node : Nodes(candidate.nodes))
    if (node->needs_groups)
      changed |= replace(candidate, {Kind::dissolved, node, nullptr, 0}, proof,
                         [&](Proof &own) { return passes::dissolve_groups(node->stage, own); });
  return changed;
}

bool Rewrites::renumber_items(Candidate &candidate, const Edge &edge, Proof &proof) {
  const auto renumber = [&](const Node *node, const passes::Access *access) {
    // Once is enough: two neighbours might each ask for their own order.
    if (node->needs_groups || node->renumbered || !cost_.reordering_pays(node->stage, *access))
      return false;
    const auto place = static_cast<std::uint32_t>(access - node->stage.accesses.data());
    return proof.attempt([&] {
      const Node *made = node_for({Kind::renumbered, node, nullptr, place}, proof, [&](Proof &own) {
        return passes::renumber_items(node->stage, *access, context_.stages, own);
      });
      if (!made || (divisions_in(*made->stage.function) > divisions_in(*node->stage.function) &&
                    !cost_.renumbering_pays(made->stage)))
        return false;
      candidate.nodes[candidate.place_of(node)] = made;
      return true;
    });
  };
  const Dependence &dependence = edge.dependences.back();
  return renumber(edge.first, dependence.first) || renumber(edge.second, dependence.second);
}

bool Rewrites::merge_items(Candidate &candidate, const Edge &edge, Proof &proof) {
  const std::int64_t first = bytes_for_each_item(*edge.dependences.back().first);
  const std::int64_t second = bytes_for_each_item(*edge.dependences.back().second);
  if (first == 0 || second == 0)
    return false;
  const auto merge = [&](const Node *node, std::int64_t count) {
    return count > 1 && !node->needs_groups && cost_.merging_pays(node->stage, count) &&
           replace(candidate, {Kind::merged, node, nullptr, count}, proof, [&](Proof &own) {
             return passes::merge_items(node->stage, count, context_.stages, own);
           });
  };
  const std::int64_t common = std::gcd(first, second);
  return merge(edge.first, second / common) || merge(edge.second, first / common);
}

bool Rewrites::fuse_producer(Candidate &candidate, const Edge &edge, std::uint32_t memory,
                             Proof &proof) {
  const Node &writer = *edge.first;
  const Node &reader = *edge.second;
  if (!passes_through(edge, memory))
    return false;
  using enum passes::Direction;
  if ((cost_.attaching_pays(writer.stage, writer.needs_groups, reader.stage) &&
       attach(candidate, edge, memory, stores, proof)) ||
      (cost_.attaching_pays(reader.stage, reader.needs_groups, writer.stage) &&
       attach(candidate, edge, memory, loads, proof)))
    return true;

  const auto disturbs = [&](const Node *each) {
    return passes::enforced(passes::Rule::stable_inputs) &&
           (each->writes[memory] || each->writes.anyCommon(writer.reads));
  };
  const auto recompute = [&](Proof &own) {
    return cost_.recomputing_pays(writer.stage, reader.stage, memory)
               ? passes::inline_producer(writer.stage, reader.stage, memory,
                                         context_.memory_size(memory), context_.stages, own)
               : std::nullopt;
  };
  if (!disturbs(&reader) && llvm::none_of(nodes_between(candidate, edge), disturbs) &&
      replace(candidate, {Kind::inlined, &reader, &writer, memory}, proof, recompute)) {
    candidate.recomputed.push_back(memory);
    return true;
  }
  // However a light writer scatters its stores, a map can take their place at no cost.
  const bool replaces_store = reader.stage.accesses.size() == 2 &&
                              (context_.request.memories[memory].dead || reader.writes[memory]);
  return ((replaces_store || CostModel::runs_in_order(writer.stage, memory)) &&
          attach(candidate, edge, memory, stores, proof)) ||
         (CostModel::runs_in_order(reader.stage, memory) &&
          attach(candidate, edge, memory, loads, proof));
}

bool Rewrites::attach(Candidate &candidate, const Edge &edge, std::uint32_t memory,
                      passes::Direction direction, Proof &proof) {
  if (!passes_through(edge, memory) ||
      llvm::any_of(nodes_between(candidate, edge),
                   [&](const Node *each) { return each->conflicts_with(*edge.first); }))
    return false;
  const bool is_epilogue = direction == passes::Direction::stores;
  const Node *host = is_epilogue ? edge.first : edge.second;
  const Node *map = is_epilogue ? edge.second : edge.first;
  const Node *both = node_for(
      {is_epilogue ? Kind::epilogue : Kind::prologue, host, map, memory}, proof, [&](Proof &own) {
        return has_loop(*map->stage.function)
                   ? std::nullopt
                   : attach_map(host->stage, direction, map->stage, memory, context_.stages, own);
      });
  if (!both)
    return false;
  candidate.nodes[candidate.place_of(edge.second)] = both;
  llvm::erase(candidate.nodes, edge.first);
  return true;
}

bool Rewrites::replace(Candidate &candidate, const Key &key, Proof &proof,
                       llvm::function_ref<std::optional<Stage>(Proof &)> rewrite) {
  const Node *node = node_for(key, proof, rewrite);
  if (node)
    candidate.nodes[candidate.place_of(std::get<1>(key))] = node;
  return node != nullptr;
}

const Node *Rewrites::node_for(const Key &key, Proof &proof,
                               llvm::function_ref<std::optional<Stage>(Proof &)> rewrite) {
  const auto make = [&](Proof &own) -> tl::expected<Node, bool> {
    const auto &[kind, model, other, memory] = key;
    std::optional<Stage> stage = rewrite(own);
    if (!stage)
      return tl::unexpected(false);
    Node node = *model;
    node.stage = std::move(*stage);
    node.rewritten = true;
    node.origin = kind == Kind::shifted ? other->origin : model->origin;
    node.regrouped |= kind >= Kind::dissolved;
    node.renumbered |= kind >= Kind::renumbered;
    node.dimensions = kind == Kind::renumbered ? 1 : model->dimensions;
    context_.runner.run(pipeline::tidy, *node.stage.function);
    // A test of the range that was spread over several ids may now be one of the item.
    if (kind == Kind::dissolved || kind == Kind::renumbered)
      simplify(node, context_, own);
    finish_node(node, context_, own);
    static_cast<Footprint &>(node) = footprint_of(*node.stage.function, context_.request);
    return node;
  };
  auto found = made_.find(key);
  if (found == made_.end())
    found = made_.emplace(key, Proof::run(make)).first;
  return found->second ? &proof.use(*found->second) : nullptr;
}

} // namespace kweld::jit
