#include "jit/plan/partition.h"

#include "jit/plan/driver_faults.h"
#include "passes/rules.h"

#include <list>

namespace kweld::jit {
namespace {

/// How many earlier, unrelated clusters one may fail to share a launch with.
constexpr int max_horizontal_failures = 4;

/// Unrelated work of another shape is renumbered with divisions, which only small launches repay.
constexpr std::int64_t max_renumbered_items = 1 << 16;

struct Cluster {
  llvm::BitVector launches;
  /// The launches of every cluster that must run before this one.
  llvm::BitVector ancestors;
  bool fusable;

  [[nodiscard]] bool follows(const Cluster &other) const {
    return ancestors.anyCommon(other.launches);
  }
};

Launches launches_in(const llvm::BitVector &bits) {
  return {bits.set_bits_begin(), bits.set_bits_end()};
}

/// Grows clusters along the dependences first, since that saves traffic, and then joins unrelated
/// ones, which saves launches.
class Partitioner {
public:
  Partitioner(Workspace &workspace, GroupFormer &former)
      : workspace_(workspace), former_(former), count_(workspace.request.launches.size()) {}

  std::vector<Launches> run() {
    for (std::uint32_t launch = 0; launch < count_; ++launch)
      join_predecessors(launch);
    for (auto cluster = clusters_.begin(); cluster != clusters_.end(); ++cluster)
      join_unrelated(cluster);
    return in_running_order();
  }

private:
  using Position = std::list<Cluster>::iterator;

  [[nodiscard]] bool depends(std::uint32_t later, std::uint32_t earlier) const {
    const Member &first = workspace_.members[earlier];
    const Member &second = workspace_.members[later];
    return passes::enforced(passes::Rule::launch_order) ? first.conflicts_with(second)
                                                        : first.writes.anyCommon(second.reads);
  }

  Position cluster_of(std::uint32_t launch) {
    return llvm::find_if(clusters_, [&](const Cluster &each) { return each.launches[launch]; });
  }

  void join_predecessors(std::uint32_t launch) {
    llvm::BitVector waited_for(count_);
    for (std::uint32_t earlier = 0; earlier < launch; ++earlier)
      waited_for[earlier] = depends(launch, earlier);
    Cluster own{llvm::BitVector(count_), llvm::BitVector(count_),
                !workspace_.members[launch].obstacle};
    own.launches.set(launch);
    for (const Cluster &other : clusters_)
      if (other.launches.anyCommon(waited_for))
        (own.ancestors |= other.launches) |= other.ancestors;
    const auto cluster = clusters_.insert(clusters_.end(), std::move(own));

    for (int last = waited_for.find_last(); last >= 0; last = waited_for.find_last()) {
      const auto other = cluster_of(last);
      waited_for.reset(other->launches);
      if (can_be_adjacent(*other, *cluster) && form_together(*other, *cluster))
        absorb(cluster, other);
    }
  }

  /// The earliest come first, which leaves the later ones free to join what depends on this one.
  void join_unrelated(Position cluster) {
    int failures = 0;
    for (auto next = clusters_.begin(); next != cluster && failures < max_horizontal_failures;) {
      const auto other = next++;
      if (cluster->follows(*other) || other->follows(*cluster) ||
          !can_be_adjacent(*other, *cluster))
        continue;
      if (const auto group = form_together(*other, *cluster); group && suits_one_launch(*group))
        absorb(cluster, other);
      else
        ++failures;
    }
  }

  static bool suits_one_launch(const Group &group) {
    Assumptions unused;
    return !find_cramped_member(group.members, group.layout, unused) &&
           llvm::all_of(group.layout.reshaped, [](const Member *member) {
             return member->dimensions == 1 ||
                    passes::volume(member->stage.geometry.extent).sample() <= max_renumbered_items;
           });
  }

  [[nodiscard]] bool can_be_adjacent(const Cluster &first, const Cluster &second) const {
    return first.fusable && second.fusable && llvm::none_of(clusters_, [&](const Cluster &third) {
             return &third != &first && &third != &second &&
                    ((third.follows(first) && second.follows(third)) ||
                     (third.follows(second) && first.follows(third)));
           });
  }

  std::optional<Group> form_together(const Cluster &first, const Cluster &second) {
    llvm::BitVector launches = first.launches;
    auto group = former_.form(launches_in(launches |= second.launches));
    if (group)
      return std::move(*group);
    workspace_.refusals.push_back(group.error().refusal);
    llvm::append_range(workspace_.assumptions.denied, group.error().denied);
    return std::nullopt;
  }

  void absorb(Position cluster, Position other) {
    cluster->launches |= other->launches;
    (cluster->ancestors |= other->ancestors).reset(cluster->launches);
    clusters_.erase(other);
    for (Cluster &each : clusters_)
      if (&each != &*cluster && each.follows(*cluster))
        (each.ancestors |= cluster->launches) |= cluster->ancestors;
  }

  std::vector<Launches> in_running_order() {
    clusters_.sort([](const Cluster &left, const Cluster &right) {
      return left.launches.find_first() < right.launches.find_first();
    });
    std::vector<Launches> order;
    llvm::BitVector waiting(count_, true);
    while (!clusters_.empty()) {
      const auto ready = llvm::find_if(
          clusters_, [&](const Cluster &each) { return !each.ancestors.anyCommon(waiting); });
      order.push_back(launches_in(ready->launches));
      waiting.reset(ready->launches);
      clusters_.erase(ready);
    }
    return order;
  }

  Workspace &workspace_;
  GroupFormer &former_;
  std::uint32_t count_;
  std::list<Cluster> clusters_;
};

} // namespace

std::vector<Launches> partition(Workspace &workspace, GroupFormer &former) {
  return Partitioner(workspace, former).run();
}

} // namespace kweld::jit
