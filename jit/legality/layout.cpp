#include "jit/legality/layout.h"

namespace kweld::jit {
namespace {

/// The node whose dimensions the kernel takes.
const Node &anchor_of(const Nodes &nodes) {
  return **std::ranges::max_element(
      nodes, {}, [](const Node *node) { return std::pair(node->needs_groups, node->dimensions); });
}

bool agree_on_groups(const Nodes &nodes, const Node &anchor, Proof &proof) {
  return llvm::all_of(nodes, [&](const Node *node) {
    if (!node->needs_groups)
      return true;
    const Box &own = *node->stage.geometry.local;
    const Box &shared = *anchor.stage.geometry.local;
    return node->sub_group_size == anchor.sub_group_size &&
           proof.assume(own[0] == shared[0] && own[1] == shared[1] && own[2] == shared[2]);
  });
}

/// A size that the user gave, which a barrier between the nodes could use.
std::optional<Box> given_group_size(Nodes nodes, const Layout &layout) {
  llvm::erase_if(nodes, [](const Node *node) { return !node->stage.geometry.local; });
  if (nodes.empty() || !layout.reshaped.empty())
    return std::nullopt;
  // What stays within a small group stays within one that holds several of those.
  if (llvm::any_of(nodes, std::mem_fn(&Node::regrouped)))
    Proof::sort(nodes, [](const Node *node) {
      return std::pair(0 - passes::volume(*node->stage.geometry.local), 0);
    });
  return nodes.front()->stage.geometry.local;
}

/// Reshaped nodes are spread over rows, which a range that was trimmed to nothing leaves empty.
bool has_room_for_reshaped(const Layout &layout, Proof &proof) {
  return layout.reshaped.empty() ||
         llvm::all_of(llvm::ArrayRef(layout.extent).take_front(layout.dimensions - 1),
                      [&](const Uniform &size) { return proof.assume(1 <= size); });
}

} // namespace

std::optional<Layout> lay_out(const Nodes &nodes, Reshape reshape, Proof &proof) {
  const Node &anchor = anchor_of(nodes);
  if (!agree_on_groups(nodes, anchor, proof))
    return std::nullopt;
  Layout layout;
  layout.dimensions = anchor.dimensions;
  layout.needs_groups = anchor.needs_groups;
  for (const Node *node : nodes) {
    const bool same_shape = passes::same_box(node->extent(), anchor.extent());
    if (!node->needs_groups && !same_shape &&
        (node->dimensions != anchor.dimensions ||
         (reshape == Reshape::other_shapes && anchor.dimensions > 1)))
      layout.reshaped.push_back(node);
  }
  layout.local =
      anchor.needs_groups ? anchor.stage.geometry.local : given_group_size(nodes, layout);
  layout.extent = enclosing_extent(nodes, layout);
  if (!has_room_for_reshaped(layout, proof))
    return std::nullopt;
  return layout;
}

Box enclosing_extent(const Nodes &nodes, const Layout &layout) {
  std::optional<Box> aligned;
  for (const Node *node : nodes)
    if (const Box &own = node->extent();
        !layout.is_reshaped(node) && !llvm::is_contained(layout.repeated, node))
      aligned = !aligned ? own
                         : Box{greatest((*aligned)[0], own[0]), greatest((*aligned)[1], own[1]),
                               greatest((*aligned)[2], own[2])};
  Box extent = aligned.value_or(Box{1, 1, 1});
  const auto is_grouped_extent = [&](unsigned dimension) {
    return llvm::any_of(nodes, [&](const Node *node) {
      return node->needs_groups && node->extent()[dimension].same_as(extent[dimension]);
    });
  };

  Uniform lower_items = 1;
  for (unsigned dimension = 0; dimension < layout.dimensions; ++dimension) {
    Uniform &size = extent[dimension];
    if (dimension + 1 == layout.dimensions)
      for (const Node *node : layout.reshaped)
        if (!llvm::is_contained(layout.repeated, node))
          size =
              greatest(size, divide_up(passes::volume(node->extent()), greatest(lower_items, 1)));
    if (layout.needs_groups && !is_grouped_extent(dimension))
      size = divide_up(greatest(size, 1), (*layout.local)[dimension]) * (*layout.local)[dimension];
    lower_items = lower_items * size;
  }
  return extent;
}

} // namespace kweld::jit
