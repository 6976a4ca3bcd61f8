#include "jit/legality/edges.h"

#include "passes/analysis/dependence.h"
#include "passes/rules.h"

#include <llvm/ADT/Sequence.h>

namespace kweld::jit {
namespace {

/// Whether the first sizes of the box are those at a position of the values.
bool starts_with_sizes(const Box &box, std::uint32_t position, unsigned count, Context &context,
                       Proof &proof) {
  return llvm::all_of(llvm::seq(count), [&](unsigned dimension) {
    return proof.assume(box[dimension] == context.table.load(position + 8 * dimension, 8));
  });
}

/// A property speaks of the work-items that the user launched. A transfer has none, flattening and
/// rewriting hand work to other items, and rows of another length give them other numbers.
bool has_items_as_launched(const Node &node, const Box *numbered_in, Context &context,
                           Proof &proof) {
  const LaunchShape &launch = context.request.launches[node.launch];
  return launch.operation == Operation::kernel && !node.flattened && !node.rewritten &&
         (!numbered_in || starts_with_sizes(*numbered_in, launch.global_at, launch.dimensions - 1U,
                                            context, proof));
}

/// The kernel's work-group size may come from a third launch, of which a property says nothing.
bool has_groups_as_launched(const Edge &edge, const Box &local, Context &context, Proof &proof) {
  const LaunchShape &first = context.request.launches[edge.first->launch];
  const LaunchShape &second = context.request.launches[edge.second->launch];
  const auto agrees = [&](const LaunchShape &launch) {
    return !launch.local_at ||
           starts_with_sizes(local, *launch.local_at, launch.dimensions, context, proof);
  };
  return (first.local_at || second.local_at) && agrees(first) && agrees(second);
}

} // namespace

const Guarded<Edge> &Edges::of(const Node &first, const Node &second, const Layout &layout) {
  const auto box_of = [&](const Node &node) {
    return layout.is_reshaped(&node) ? node.stage.geometry.extent : layout.extent;
  };
  passes::Correspondence items;
  Identities identities;
  const auto remember = [&](const Box &box) {
    for (const Uniform &size : box)
      identities.push_back(size.identity());
  };
  const bool any_reshaped = layout.is_reshaped(&first) || layout.is_reshaped(&second);
  if (any_reshaped && !passes::same_box(box_of(first), box_of(second))) {
    items.boxes = {box_of(first), box_of(second)};
    remember(items.boxes->first);
    remember(items.boxes->second);
  } else if (layout.local && !any_reshaped) {
    items.local = layout.local;
    remember(*layout.local);
  }
  const std::tuple key(&first, &second, identities);
  if (const auto found = known_.find(key); found != known_.end())
    return found->second;
  const auto judged = Proof::run(
      [&](Proof &proof) { return tl::expected<Edge, bool>(judge(first, second, items, proof)); });
  return known_.emplace(key, *judged).first->second;
}

Edge Edges::judge(const Node &first, const Node &second, const passes::Correspondence &items,
                  Proof &proof) {
  Edge edge{&first, &second};
  const auto is_point = [&](const Node &node) {
    return proof.assume_case(passes::volume(node.stage.geometry.extent) == 1);
  };
  const bool roams = context_.points_roam && is_point(first) != is_point(second);
  for (const passes::Access &earlier : first.stage.accesses)
    for (const passes::Access &later : second.stage.accesses) {
      if (!passes::may_conflict(earlier, later))
        continue;
      const std::size_t missed_before = proof.missed().size();
      const Overlap overlap =
          roams ? Overlap::anybody : passes::classify(earlier, later, items, proof);
      Dependence dependence{earlier.memory, overlap, false, &earlier, &later};
      if (dependence.overlap == Overlap::anybody)
        if (const auto asserted =
                proof.attempt([&] { return asserted_overlap(dependence, edge, items, proof); })) {
          dependence.overlap = *asserted;
          dependence.trusted = true;
        }
      const auto says_as_much = [&](const Dependence &each) {
        return each.memory == dependence.memory && each.overlap >= dependence.overlap &&
               each.trusted == dependence.trusted;
      };
      if (llvm::none_of(edge.dependences, says_as_much))
        edge.dependences.push_back(dependence);
      edge.needs_barrier |= dependence.overlap == Overlap::same_group &&
                            !(dependence.trusted && context_.request.options.no_barriers) &&
                            passes::enforced(passes::Rule::barrier);
      if (edge.is_fatal()) {
        edge.missed = proof.missed().drop_front(missed_before);
        return edge;
      }
    }
  return edge;
}

/// What a property claims, where the analysis can neither prove nor disprove it.
std::optional<Overlap> Edges::asserted_overlap(const Dependence &dependence, const Edge &edge,
                                               const passes::Correspondence &items, Proof &proof) {
  if (passes::reason_for(*dependence.first, *dependence.second) != Reason::unknown_index)
    return std::nullopt;
  const Promotion promotion = graph_.promotions[dependence.memory];
  const bool in_group = promotion == Promotion::to_local && items.local &&
                        has_groups_as_launched(edge, *items.local, context_, proof);
  if (!in_group && promotion != Promotion::to_private && !context_.request.options.no_barriers)
    return std::nullopt;
  if (!has_items_as_launched(*edge.first, items.boxes ? &items.boxes->first : nullptr, context_,
                             proof) ||
      !has_items_as_launched(*edge.second, items.boxes ? &items.boxes->second : nullptr, context_,
                             proof))
    return std::nullopt;
  // Finding none proves nothing, so the search leaves no guard.
  if (proof.attempt([&] {
        return passes::find_collision(*dependence.first, *dependence.second,
                                      edge.second->stage.geometry, in_group ? (*items.local)[0] : 1,
                                      context_.table, proof);
      }))
    return std::nullopt;
  return in_group ? Overlap::same_group : Overlap::same_item;
}

} // namespace kweld::jit
