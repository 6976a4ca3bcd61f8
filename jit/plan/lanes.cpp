#include "jit/plan/lanes.h"

#include "jit/plan/driver_faults.h"
#include "jit/plan/properties.h"
#include "passes/rules.h"

#include <llvm/ADT/IntEqClasses.h>

namespace kweld::jit {
namespace {

const Box &extent_of(const Member *member) { return member->stage.geometry.extent; }

bool belong_together(const Member *first, const Member *second) {
  return first->conflicts_with(*second) || (first->reads.anyCommon(second->reads) &&
                                            passes::same_box(extent_of(first), extent_of(second)));
}

/// The longest member's own extent, which saves it a test of its own.
Box longest_extent(const Members &members, Assumptions &assumptions) {
  const Box &longest = extent_of(*std::ranges::max_element(
      members, {}, [](const Member *member) { return extent_of(member)[0].sample(); }));
  for (const Member *member : members)
    assumptions.require(at_most(extent_of(member)[0], longest[0]));
  return longest;
}

/// Nests members inside the tests of longer ones before them, so that a store and the load of its
/// value end up on one path.
class BodyWriter {
public:
  BodyWriter(const Lane &lane, Group &group, Workspace &workspace)
      : lane_(lane), group_(group), workspace_(workspace) {}

  std::vector<passes::Directive> write() {
    for (const Member *member : lane_.members) {
      if (follows_exchange(member))
        add_barrier();
      since_barrier_.push_back(member);
      if (group_.layout.is_reshaped(member))
        add_reshaped(member);
      else
        add_aligned(member);
      if (lane_.members.size() > 1 && needs_closing_barrier(*member, workspace_.job.device))
        add_barrier();
    }
    close_until([](const Member *) { return false; });
    return std::move(body_);
  }

private:
  bool follows_exchange(const Member *member) const {
    return llvm::any_of(group_.verdicts, [&](const Verdict *verdict) {
      return verdict->second == member && needs_barrier(*verdict, workspace_) &&
             llvm::is_contained(since_barrier_, verdict->first);
    });
  }

  void add_barrier() {
    close_until([](const Member *) { return false; });
    body_.push_back({"barrier", {}});
    since_barrier_.clear();
  }

  void add_aligned(const Member *member) {
    close_until(
        [&](const Member *outer) { return !member->needs_whole_range && holds(outer, member); });
    const Box &outer = open_.empty() ? lane_.extent : extent_of(open_.back());
    const Box &own = extent_of(member);
    if (!member->needs_whole_range && !passes::same_box(outer, own) &&
        passes::enforced(passes::Rule::own_range)) {
      passes::Directive &within = body_.emplace_back(passes::Directive{"within", {}});
      for (unsigned dimension = 0; dimension < 3; ++dimension)
        within.numbers.push_back(
            own[dimension].same_as(outer[dimension]) ? passes::absent : formula(own[dimension]));
      open_.push_back(member);
    }
    body_.push_back({"run", {passes::stage_number(*member->stage.function)}});
  }

  void add_reshaped(const Member *member) {
    close_until([](const Member *) { return false; });
    const Box &own = extent_of(member);
    const bool is_row = member->dimensions == 1;
    body_.push_back({"reshape",
                     {passes::stage_number(*member->stage.function), formula(lane_.extent[0]),
                      formula(lane_.extent[1]), formula(passes::volume(own)),
                      is_row ? passes::absent : formula(own[0]), formula(own[1])}});
  }

  bool holds(const Member *outer, const Member *inner) {
    // A test that cuts through work-groups must not stand around a barrier.
    return (outer->needs_groups || !inner->needs_groups) && group_.assumptions.attempt([&] {
      return llvm::all_of(llvm::zip(extent_of(inner), extent_of(outer)), [&](const auto &sizes) {
        return group_.assumptions.require(at_most(std::get<0>(sizes), std::get<1>(sizes)));
      });
    });
  }

  void close_until(llvm::function_ref<bool(const Member *)> may_stay) {
    for (; !open_.empty() && !may_stay(open_.back()); open_.pop_back())
      body_.push_back({"end", {}});
  }

  std::int64_t formula(const Uniform &value) { return workspace_.table.formula_of(value); }

  const Lane &lane_;
  Group &group_;
  Workspace &workspace_;
  std::vector<passes::Directive> body_;
  Members open_;
  Members since_barrier_;
};

} // namespace

std::vector<Lane> split_into_lanes(Group &group, const Workspace &workspace) {
  const Members &members = group.members;
  Layout &layout = group.layout;
  layout.needs_groups =
      llvm::any_of(members, [](const Member *member) { return member->needs_groups; }) ||
      llvm::any_of(group.verdicts,
                   [&](auto *verdict) { return needs_barrier(*verdict, workspace); });
  if (layout.reshaped.empty())
    layout.extent = enclosing_extent(members, layout);
  if (layout.needs_groups || layout.dimensions > 1 || !layout.reshaped.empty())
    return {{members, layout.extent}};

  llvm::IntEqClasses classes(members.size());
  for (unsigned second = 1; second < members.size(); ++second)
    for (unsigned first = 0; first < second; ++first)
      if (belong_together(members[first], members[second]))
        classes.join(first, second);
  classes.compress();
  std::vector<Lane> lanes(classes.getNumClasses());
  for (unsigned i = 0; i < members.size(); ++i)
    lanes[classes[i]].members.push_back(members[i]);
  for (Lane &lane : lanes)
    lane.extent = longest_extent(lane.members, group.assumptions);
  return lanes;
}

std::vector<passes::Directive> body_of(const Lane &lane, Group &group, Workspace &workspace) {
  return BodyWriter(lane, group, workspace).write();
}

} // namespace kweld::jit
