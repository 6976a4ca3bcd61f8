#include "jit/partition/partition.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/rules.h"
#include "support/assert.h"

#include <list>

namespace kweld::jit {
namespace {

/// How many earlier, unrelated parts one may fail to share a launch with.
constexpr int max_horizontal_failures = 4;

struct Part {
  llvm::BitVector launches;
  /// The launches of every part that must run before this one.
  llvm::BitVector ancestors;
  bool fusable;
  /// The parts in the longest chain before it.
  int depth = 0;

  [[nodiscard]] bool follows(const Part &other) const {
    return ancestors.anyCommon(other.launches);
  }
};

Launches launches_in(const llvm::BitVector &bits) {
  return {bits.set_bits_begin(), bits.set_bits_end()};
}

void measure_depths(std::list<Part> &parts) {
  std::vector<Part *> order;
  for (Part &part : parts)
    order.push_back(&part);
  std::ranges::sort(order, {}, [](const Part *part) { return part->ancestors.count(); });
  for (Part *later : order) {
    later->depth = 0;
    for (const Part *earlier : order)
      if (later->follows(*earlier))
        later->depth = std::max(later->depth, earlier->depth + 1);
  }
}

/// Grows parts along the dependences first, since that saves traffic, and then joins unrelated
/// ones, which saves launches.
class Partitioner {
public:
  Partitioner(const Graph &graph, ClusterFormer &former, Context &context)
      : graph_(graph), context_(context), cost_(context), former_(former),
        count_(graph.launches.size()) {}

  Partition run() {
    for (std::uint32_t launch = 0; launch < count_; ++launch)
      join_predecessors(launch);
    for (auto part = parts_.begin(); part != parts_.end(); ++part)
      join_unrelated(part);
    Partition made{in_running_order(), std::move(cuts_)};
    for (Cut &cut : made.cuts)
      blame_exchange(cut.refusal, made.parts);
    ensure(keeps_order(made.parts), "each launch runs once, after those that it depends on");
    return made;
  }

private:
  using Position = std::list<Part>::iterator;

  [[nodiscard]] bool depends(std::uint32_t later, std::uint32_t earlier) const {
    const Footprint &first = graph_.launches[earlier];
    const Footprint &second = graph_.launches[later];
    return passes::enforced(passes::Rule::launch_order) ? first.conflicts_with(second)
                                                        : first.writes.anyCommon(second.reads);
  }

  Position part_of(std::uint32_t launch) {
    return llvm::find_if(parts_, [&](const Part &each) { return each.launches[launch]; });
  }

  void join_predecessors(std::uint32_t launch) {
    llvm::BitVector waited_for(count_);
    for (std::uint32_t earlier = 0; earlier < launch; ++earlier)
      waited_for[earlier] = depends(launch, earlier);
    Part own{llvm::BitVector(count_), llvm::BitVector(count_),
             graph_.launches[launch].node.has_value()};
    own.launches.set(launch);
    for (const Part &other : parts_)
      if (other.launches.anyCommon(waited_for))
        (own.ancestors |= other.launches) |= other.ancestors;
    const auto part = parts_.insert(parts_.end(), std::move(own));

    for (int last = waited_for.find_last(); last >= 0; last = waited_for.find_last()) {
      const auto other = part_of(last);
      waited_for.reset(other->launches);
      if (can_be_adjacent(*other, *part) && form_together(*other, *part))
        merge(part, other);
    }
  }

  /// The earliest come first, which leaves the later ones free to join what depends on this one.
  void join_unrelated(Position part) {
    int failures = 0;
    for (auto next = parts_.begin(); next != part && failures < max_horizontal_failures;) {
      const auto other = next++;
      if (part->follows(*other) || other->follows(*part) || !can_be_adjacent(*other, *part) ||
          delays_either(*other, *part))
        continue;
      const auto both = form_together(*other, *part);
      if (!both && !cost_.launch_matters(femtoseconds_of(*other) + femtoseconds_of(*part)))
        cuts_.back() = cut_among(cuts_.back().refusal.launches, Reason::nothing_to_gain,
                                 "they are unrelated, and far longer than a launch", graph_)
                           .value();
      if (both && suits_one_launch(Sample::likely(*both)))
        merge(part, other);
      else
        ++failures;
    }
  }

  /// In a GPU's resident kernel, parts of one depth run side by side between two barriers. Joining
  /// one with a deeper part would put it behind them, and long work-groups would take turns.
  bool delays_either(const Part &first, const Part &second) {
    if (context_.profile.runs_items_in_turn || !context_.allows_resident_kernels())
      return false;
    if (!std::exchange(knows_depths_, true))
      measure_depths(parts_);
    return first.depth != second.depth ||
           (has_few_long_groups(first) && has_few_long_groups(second));
  }

  bool has_few_long_groups(const Part &part) {
    return llvm::any_of(part.launches.set_bits(), [&](unsigned launch) {
      const Node &node = Sample::likely(*graph_.launches[launch].node);
      return node.has_barrier &&
             Sample::likely(cost_.runs_at_once(2 * passes::volume(node.extent()))) &&
             Sample::likely(femtoseconds_in(2 * context_.profile.launch_seconds) <=
                            femtoseconds_of(launch));
    });
  }

  Uniform femtoseconds_of(const Part &part) {
    Uniform time = 0;
    for (const unsigned launch : part.launches.set_bits())
      time = time + femtoseconds_of(launch);
    return time;
  }

  Uniform femtoseconds_of(std::uint32_t launch) {
    const auto [known, is_new] = femtoseconds_.try_emplace(launch);
    if (is_new)
      known->second =
          jit::femtoseconds_of(Sample::likely(*graph_.launches[launch].node).stage, context_);
    return known->second;
  }

  [[nodiscard]] bool suits_one_launch(const Cluster &cluster) const {
    return llvm::all_of(cluster.nodes, [&](const Node *node) {
      return Sample::likely(cluster.gives_whole_range(*node)) &&
             (node->dimensions == 1 || !cluster.layout.is_reshaped(node) ||
              cost_.renumbering_pays(node->stage));
    });
  }

  [[nodiscard]] bool can_be_adjacent(const Part &first, const Part &second) const {
    return first.fusable && second.fusable && llvm::none_of(parts_, [&](const Part &third) {
             return &third != &first && &third != &second &&
                    ((third.follows(first) && second.follows(third)) ||
                     (third.follows(second) && first.follows(third)));
           });
  }

  ClusterFormer::Formed form_together(const Part &first, const Part &second) {
    llvm::BitVector launches = first.launches;
    auto formed = former_.form(launches_in(launches |= second.launches));
    if (!formed)
      cuts_.push_back(formed.error());
    return formed;
  }

  void merge(Position part, Position other) {
    part->launches |= other->launches;
    (part->ancestors |= other->ancestors).reset(part->launches);
    parts_.erase(other);
    knows_depths_ = false;
    for (Part &each : parts_)
      if (&each != &*part && each.follows(*part))
        (each.ancestors |= part->launches) |= part->ancestors;
  }

  void blame_exchange(Refusal &refusal, const std::vector<Launches> &parts) {
    const auto part_with = [&](std::uint32_t launch) {
      return llvm::find_if(parts, [&](auto &part) { return llvm::is_contained(part, launch); });
    };
    const auto first = part_with(refusal.launches.front());
    if (const auto second = part_with(refusal.launches.back()); first != second)
      former_.blame_exchange(refusal, *first, *second);
  }

  std::vector<Launches> in_running_order() {
    parts_.sort([](const Part &left, const Part &right) {
      return left.launches.find_first() < right.launches.find_first();
    });
    std::vector<Launches> order;
    llvm::BitVector waiting(count_, true);
    while (!parts_.empty()) {
      const auto ready = llvm::find_if(
          parts_, [&](const Part &each) { return !each.ancestors.anyCommon(waiting); });
      order.push_back(launches_in(ready->launches));
      waiting.reset(ready->launches);
      parts_.erase(ready);
    }
    return order;
  }

  [[nodiscard]] bool keeps_order(const std::vector<Launches> &parts) const {
    llvm::BitVector done(count_);
    for (const Launches &part : parts)
      for (const std::uint32_t launch : part) {
        for (std::uint32_t earlier = 0; earlier < launch; ++earlier)
          if (!done[earlier] && depends(launch, earlier))
            return false;
        done.flip(launch);
      }
    return done.all();
  }

  const Graph &graph_;
  Context &context_;
  CostModel cost_;
  ClusterFormer &former_;
  std::uint32_t count_;
  std::list<Part> parts_;
  bool knows_depths_ = false;
  llvm::DenseMap<std::uint32_t, Uniform> femtoseconds_;
  std::vector<Cut> cuts_;
};

} // namespace

Partition partition(const Graph &graph, ClusterFormer &former, Context &context) {
  return Partitioner(graph, former, context).run();
}

} // namespace kweld::jit
