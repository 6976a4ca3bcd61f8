#include "jit/schedule/components.h"

#include "passes/rules.h"

#include <llvm/ADT/IntEqClasses.h>

namespace kweld::jit {
namespace {

bool belong_together(const Node *first, const Node *second) {
  return first->conflicts_with(*second) || (first->reads.anyCommon(second->reads) &&
                                            passes::same_box(first->extent(), second->extent()));
}

/// The longest node's own extent, which saves it a test of its own.
Box longest_extent(Nodes nodes, Proof &proof) {
  Proof::sort(nodes, [](const Node *node) { return std::pair(0 - node->extent()[0], 0); });
  Box longest = nodes.front()->extent();
  for (const Node *node : nodes)
    if (!proof.assume(node->extent()[0] <= longest[0]))
      longest[0] = greatest(longest[0], node->extent()[0]);
  return longest;
}

/// Nests nodes inside the tests of longer ones before them, so that a store and the load of its
/// value end up on one path.
class BodyWriter {
public:
  BodyWriter(const Component &component, const Cluster &cluster, Context &context, Proof &proof)
      : component_(component), cluster_(cluster), context_(context), proof_(proof) {}

  std::vector<passes::Directive> write() {
    for (const Node *node : component_.nodes) {
      if (follows_exchange(node))
        add_barrier();
      since_barrier_.push_back(node);
      repeat(llvm::is_contained(cluster_.layout.repeated, node));
      if (cluster_.layout.is_reshaped(node))
        add_reshaped(node);
      else
        add_aligned(node);
      // A driver that runs items in turn may lose stores, or spin, where a barrier is followed by
      // further branches before all items meet again.
      if (component_.nodes.size() > 1 && node->has_barrier && context_.profile.runs_items_in_turn)
        add_barrier();
    }
    close_until([](const Node *) { return false; });
    repeat(false);
    return std::move(body_);
  }

private:
  bool follows_exchange(const Node *node) const {
    return llvm::any_of(cluster_.edges, [&](const Edge *edge) {
      return edge->second == node && edge->needs_barrier &&
             llvm::is_contained(since_barrier_, edge->first);
    });
  }

  void add_barrier() {
    close_until([](const Node *) { return false; });
    repeat(false);
    body_.push_back({"barrier", {}});
    since_barrier_.clear();
  }

  /// Opens or closes the loop, which repeated nodes share so that values pass in registers.
  void repeat(bool wanted) {
    if (wanted == repeating_.has_value())
      return;
    close_until([](const Node *) { return false; });
    if (!wanted) {
      body_.push_back({"end", {}});
      repeating_.reset();
      return;
    }
    std::optional<Uniform> count;
    for (const Node *node : cluster_.layout.repeated)
      count =
          greatest(count.value_or(passes::volume(node->extent())), passes::volume(node->extent()));
    repeating_ = Box{*count, 1, 1};
    const Uniform &threads = component_.extent[0];
    if (cluster_.layout.repeats_in_chunks)
      body_.push_back({"chunk", {formula(*count), formula(divide_up(*count, threads))}});
    else
      body_.push_back({"stride", {formula(*count), formula(threads)}});
  }

  void add_aligned(const Node *node) {
    close_until(
        [&](const Node *outer) { return !node->hazards.needs_whole_range && holds(outer, node); });
    const Box outer =
        open_.empty() ? repeating_.value_or(component_.extent) : open_.back()->extent();
    const Box &own = node->extent();
    if (!node->hazards.needs_whole_range && !passes::same_box(outer, own) &&
        passes::enforced(passes::Rule::own_range)) {
      passes::Directive &within = body_.emplace_back(passes::Directive{"within", {}});
      for (unsigned dimension = 0; dimension < 3; ++dimension)
        within.numbers.push_back(
            own[dimension].same_as(outer[dimension]) ? passes::absent : formula(own[dimension]));
      open_.push_back(node);
    }
    body_.push_back({"run", {passes::stage_number(*node->stage.function)}});
  }

  void add_reshaped(const Node *node) {
    close_until([](const Node *) { return false; });
    const Box &own = node->extent();
    const bool is_row = node->dimensions == 1;
    body_.push_back({"reshape",
                     {passes::stage_number(*node->stage.function), formula(component_.extent[0]),
                      formula(component_.extent[1]), formula(passes::volume(own)),
                      is_row ? passes::absent : formula(own[0]), formula(own[1])}});
  }

  bool holds(const Node *outer, const Node *inner) {
    // A test that cuts through work-groups must not stand around a barrier.
    const Box &own = inner->extent();
    const Box &around = outer->extent();
    return (outer->needs_groups || !inner->needs_groups) &&
           proof_.assume(own[0] <= around[0] && own[1] <= around[1] && own[2] <= around[2]);
  }

  void close_until(llvm::function_ref<bool(const Node *)> may_stay) {
    for (; !open_.empty() && !may_stay(open_.back()); open_.pop_back())
      body_.push_back({"end", {}});
  }

  std::int64_t formula(const Uniform &value) { return context_.table.formula_of(value); }

  const Component &component_;
  const Cluster &cluster_;
  Context &context_;
  Proof &proof_;
  std::vector<passes::Directive> body_;
  Nodes open_;
  Nodes since_barrier_;
  /// The range of the loop that is open.
  std::optional<Box> repeating_;
};

} // namespace

std::vector<Component> components_of(const Cluster &cluster, Proof &proof) {
  const Nodes &nodes = cluster.nodes;
  const Layout &layout = cluster.layout;
  if (layout.needs_groups || layout.dimensions > 1 || !layout.reshaped.empty())
    return {{nodes, layout.extent}};

  llvm::IntEqClasses classes(nodes.size());
  for (unsigned second = 1; second < nodes.size(); ++second)
    for (unsigned first = 0; first < second; ++first)
      if (belong_together(nodes[first], nodes[second]))
        classes.join(first, second);
  classes.compress();
  std::vector<Component> components(classes.getNumClasses());
  for (unsigned i = 0; i < nodes.size(); ++i)
    components[classes[i]].nodes.push_back(nodes[i]);
  for (Component &component : components)
    component.extent = longest_extent(component.nodes, proof);
  return components;
}

std::vector<passes::Directive> body_of(const Component &component, const Cluster &cluster,
                                       Context &context, Proof &proof) {
  return BodyWriter(component, cluster, context, proof).write();
}

} // namespace kweld::jit
