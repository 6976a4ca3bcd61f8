#include "jit/planner.h"

#include "jit/plan/codegen.h"
#include "jit/plan/driver_faults.h"
#include "jit/plan/guards.h"
#include "jit/plan/liveness.h"
#include "jit/plan/partition.h"
#include "jit/plan/prepare.h"
#include "jit/plan/properties.h"

#include <set>
#include <utility>

namespace kweld::jit {
namespace {

/// Below this size a launch is over before a poor work-group size can matter.
constexpr std::int64_t min_awkward_items = 4096;

/// Turns each set of launches into a fused step, or into smaller ones where that fails.
class StepWriter {
public:
  StepWriter(Workspace &workspace, GroupFormer &former, const std::vector<Launches> &sets,
             Plan &plan)
      : workspace_(workspace), former_(former), plan_(plan) {
    for (const Launches &launches : sets)
      llvm::append_range(order_, launches);
  }

  void write(const Launches &launches) {
    const auto is_kernel = [&](std::uint32_t launch) {
      return workspace_.request.launches[launch].operation == Operation::kernel;
    };
    const bool has_kernel = llvm::any_of(launches, is_kernel);
    if (launches.size() == 1) {
      if (!has_kernel || !write_rescheduled(workspace_.members[launches[0]]))
        add_step({launches, std::nullopt});
    } else if (!has_kernel || !write_fused(launches, std::nullopt)) {
      auto middle = launches.begin() + std::ssize(launches) / 2;
      if (const auto culprit = std::exchange(culprit_, std::nullopt))
        middle = std::max(llvm::find(launches, *culprit), launches.begin() + 1);
      write({launches.begin(), middle});
      write({middle, launches.end()});
    }
  }

private:
  /// A lone kernel is compiled only where its own schedule suits the device badly: a grid-stride
  /// loop on a CPU, or a size that no useful work-group size divides.
  bool write_rescheduled(const Member &member) {
    if (member.obstacle || member.needs_groups)
      return false;
    if (member.flattened && workspace_.job.device.kind == DeviceKind::cpu)
      return write_fused({member.launch}, std::nullopt);
    const LaunchShape &shape = workspace_.request.launches[member.launch];
    if (shape.local_at || member.flattened)
      return false;
    const Uniform items = workspace_.table.load(shape.global_at, 8);
    const Uniform awkward = at_most(min_awkward_items, items) * at_most(1, items % 4);
    if (!holds(awkward.sample()))
      workspace_.assumptions.denied.push_back(awkward);
    return holds(awkward.sample()) && write_fused({member.launch}, awkward);
  }

  bool write_fused(const Launches &launches, const std::optional<Uniform> &worthwhile) {
    auto group = former_.form(launches);
    if (!group)
      return false;
    former_.attach_reshaped_maps(*group);
    for (const Member *member : group->members)
      group->assumptions.absorb(member->stage.assumptions);
    for (const std::uint32_t launch : launches)
      group->assumptions.absorb(workspace_.members[launch].stage.assumptions);
    for (const Verdict *verdict : group->verdicts)
      group->assumptions.absorb(verdict->assumptions);

    const auto later = llvm::ArrayRef(order_).drop_front(written_ + launches.size());
    const std::vector<std::uint32_t> dead = dead_after(*group, later, workspace_);
    drop_useless_members(*group, dead);
    if (const Member *cramped =
            find_cramped_member(group->members, group->layout, group->assumptions)) {
      culprit_ = cramped->launch;
      workspace_.refusals.push_back(workspace_.refusal(
          Reason::driver_fault, {launches.front(), launches.back()}, std::nullopt,
          cramped->location, "a barrier in a kernel that has not the largest range"));
      return false;
    }
    auto generated = generate_kernel(*group, dead, workspace_);
    if (!generated) {
      workspace_.refusals.push_back(workspace_.refusal(generated.error().reason,
                                                       {launches.front(), launches.back()},
                                                       std::nullopt, "", generated.error().detail));
      return false;
    }

    if (worthwhile)
      generated->kernel.worthwhile = workspace_.table.formula_of(*worthwhile);
    workspace_.assumptions.absorb(group->assumptions);
    report_properties(*group, workspace_);
    for (const ByteRange &range : generated->worth_specializing)
      if (!llvm::is_contained(plan_.worth_specializing, range))
        plan_.worth_specializing.push_back(range);
    add_step({launches, std::move(generated->kernel)});
    return true;
  }

  void add_step(Step step) {
    written_ += step.launches.size();
    plan_.steps.push_back(std::move(step));
  }

  Workspace &workspace_;
  GroupFormer &former_;
  Plan &plan_;
  Launches order_;
  std::size_t written_ = 0;
  /// The launch at which to split the set that just failed, if one is to blame.
  std::optional<std::uint32_t> culprit_;
};

void report_obstacles(Workspace &workspace) {
  for (const Member &member : workspace.members)
    if (const auto &obstacle = member.obstacle)
      workspace.refusals.push_back(workspace.refusal(
          obstacle->reason, {member.launch}, std::nullopt, obstacle->location, obstacle->detail));
}

/// A limit is met again by each launch that tries to join a full step, so it counts once for a
/// step.
Launches place_of(const Refusal &refusal, const Plan &plan) {
  if (refusal.reason == Reason::resource_limit)
    for (const Step &step : plan.steps)
      if (llvm::is_contained(step.launches, refusal.launches.front()))
        return step.launches;
  return refusal.launches;
}

/// Each once, leaving out the cuts between launches that came together after all.
std::vector<Refusal> standing_refusals(const Plan &plan, std::vector<Refusal> refusals) {
  std::set<std::tuple<Reason, Launches, std::string>> seen;
  llvm::erase_if(refusals, [&](const Refusal &refusal) {
    const auto joins_them = [&](const Step &step) {
      return llvm::is_contained(step.launches, refusal.launches.front()) &&
             llvm::is_contained(step.launches, refusal.launches.back());
    };
    const bool is_cut = refusal.reason <= Reason::resource_limit && refusal.launches.size() > 1;
    return (is_cut && llvm::any_of(plan.steps, joins_them)) ||
           !seen.emplace(refusal.reason, place_of(refusal, plan), refusal.buffer).second;
  });
  return refusals;
}

void note_variation(Plan &plan, const Workspace &workspace) {
  for (const Step &step : plan.steps)
    for (const std::uint32_t launch : step.launches) {
      plan.order_dependent |= workspace.members[launch].order_dependent;
      plan.inexact |= step.fused && workspace.members[launch].inexact;
    }
}

} // namespace

Result<Plan> make_plan(const FusionJob &job) {
  KWELD_TRY(check_job(job));
  Workspace workspace(job);
  prepare_members(workspace);
  report_obstacles(workspace);
  resolve_promotions(workspace);

  GroupFormer former(workspace);
  const std::vector<Launches> sets = partition(workspace, former);

  Plan plan;
  StepWriter writer(workspace, former, sets, plan);
  for (const Launches &launches : sets)
    writer.write(launches);

  note_variation(plan, workspace);
  report_ignored_promotions(plan, workspace);
  plan.refusals = standing_refusals(plan, std::move(workspace.refusals));
  add_guards_and_formulas(plan, workspace);
  return plan;
}

} // namespace kweld::jit
