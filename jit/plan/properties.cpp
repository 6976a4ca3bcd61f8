#include "jit/plan/properties.h"

#include "passes/rules.h"

namespace kweld::jit {
namespace {

Launches users_of(std::uint32_t memory, const Request &request) {
  Launches users;
  for (const auto &[number, launch] : llvm::enumerate(request.launches))
    if (llvm::any_of(launch.arguments, [&](const auto &each) { return reaches(each, memory); }))
      users.push_back(number);
  return users;
}

void report_on_memory(Reason reason, std::uint32_t memory, Workspace &workspace) {
  Launches users = users_of(memory, workspace.request);
  if (users.size() > 2)
    users = {users.front(), users.back()};
  workspace.refusals.push_back(workspace.refusal(reason, std::move(users), memory));
}

} // namespace

void resolve_promotions(Workspace &workspace) {
  const auto bit = [](Promotion promotion) { return 1U << static_cast<unsigned>(promotion); };
  std::vector<unsigned> asked(workspace.request.memories.size());
  for (const LaunchShape &launch : workspace.request.launches)
    for (const ArgumentShape &argument : launch.arguments) {
      if (argument.kind == ArgumentKind::pointer)
        asked[argument.pointer.memory] |= bit(argument.promotion);
      for (const EmbeddedShape &embedded : argument.embedded)
        asked[embedded.pointer.memory] |= bit(Promotion::none);
    }

  for (const auto &[memory, kinds] : llvm::enumerate(asked)) {
    const bool agreed = llvm::popcount(kinds) == 1;
    workspace.promotions.push_back(agreed ? static_cast<Promotion>(llvm::countr_zero(kinds))
                                          : Promotion::none);
    if (!agreed)
      report_on_memory(Reason::promotion_conflict, memory, workspace);
  }
}

bool honours_promotion(const Group &group, std::uint32_t memory, const Workspace &workspace) {
  const Promotion promotion = workspace.promotions[memory];
  if (promotion == Promotion::none)
    return false;
  const bool read_by_other_items = llvm::is_contained(group.recomputed, memory) ||
                                   group.sharing_of(memory).overlap > Overlap::same_item;
  return std::ranges::includes(group.launches, users_of(memory, workspace.request)) &&
         (promotion == Promotion::to_local || !read_by_other_items);
}

bool needs_barrier(const Verdict &verdict, const Workspace &workspace) {
  return passes::enforced(passes::Rule::barrier) &&
         llvm::any_of(verdict.sharings, [&](const Sharing &sharing) {
           return sharing.overlap == Overlap::same_group &&
                  !(sharing.trusted && workspace.request.options.no_barriers);
         });
}

void report_properties(const Group &group, Workspace &workspace) {
  for (const Verdict *verdict : group.verdicts)
    for (const Sharing &sharing : verdict->sharings) {
      const bool keeps_barrier =
          workspace.request.options.no_barriers && sharing.overlap == Overlap::same_group;
      if (sharing.trusted || keeps_barrier)
        workspace.refusals.push_back(workspace.refusal(
            sharing.trusted ? Reason::property_trusted : Reason::no_barriers_ignored,
            {verdict->first->launch, verdict->second->launch}, sharing.memory,
            sharing.second->location));
    }
}

void report_ignored_promotions(const Plan &plan, Workspace &workspace) {
  for (const auto &[memory, promotion] : llvm::enumerate(workspace.promotions)) {
    const auto internalizes = [memory = memory](const Step &step) {
      return step.fused && llvm::is_contained(step.fused->internalized, memory);
    };
    if (promotion != Promotion::none && llvm::none_of(plan.steps, internalizes))
      report_on_memory(Reason::promotion_ignored, memory, workspace);
  }
}

} // namespace kweld::jit
