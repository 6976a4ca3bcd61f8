#include "jit/plan/liveness.h"

#include "jit/plan/properties.h"
#include "passes/analysis/coverage.h"
#include "passes/rules.h"

namespace kweld::jit {
namespace {

bool overwrites(const Member &later, Group &group, std::uint32_t memory, Workspace &workspace) {
  Assumptions &assumptions = group.assumptions;
  const auto cover = passes::find_cover(later.stage, memory, assumptions);
  if (!cover)
    return false;
  for (const std::uint32_t launch : group.launches)
    for (const passes::Access &access : workspace.members[launch].stage.accesses)
      if (access.memory == memory && access.touch.writes &&
          !passes::covers(*cover, access.bytes(), workspace.memory_size(memory), assumptions))
        return false;
  assumptions.absorb(later.stage.assumptions);
  return true;
}

bool is_dead_after(Group &group, std::uint32_t memory, llvm::ArrayRef<std::uint32_t> later,
                   Workspace &workspace) {
  for (const std::uint32_t launch : later) {
    const Member &member = workspace.members[launch];
    if (member.reads[memory] && passes::enforced(passes::Rule::live_stores))
      return false;
    if (member.writes[memory] && !workspace.request.memories[memory].dead &&
        group.assumptions.attempt([&] { return overwrites(member, group, memory, workspace); }))
      return true;
  }
  return workspace.request.memories[memory].dead || honours_promotion(group, memory, workspace);
}

} // namespace

std::vector<std::uint32_t> dead_after(Group &group, llvm::ArrayRef<std::uint32_t> later,
                                      Workspace &workspace) {
  llvm::BitVector written;
  for (const Member *member : group.members)
    written |= member->writes;
  std::vector<std::uint32_t> dead;
  for (const unsigned memory : written.set_bits())
    if (is_dead_after(group, memory, later, workspace))
      dead.push_back(memory);
  return dead;
}

void drop_useless_members(Group &group, llvm::ArrayRef<std::uint32_t> dead) {
  llvm::BitVector wanted(group.members.front()->writes.size(), true);
  for (const std::uint32_t memory : dead)
    wanted.reset(memory);
  Members kept;
  for (const Member *member : llvm::reverse(group.members))
    if (member->writes.anyCommon(wanted) || member == group.members.back()) {
      kept.insert(kept.begin(), member);
      wanted |= member->reads;
    }
  llvm::erase_if(group.verdicts, [&](const Verdict *verdict) {
    return !llvm::is_contained(kept, verdict->first) || !llvm::is_contained(kept, verdict->second);
  });
  llvm::erase_if(group.layout.reshaped,
                 [&](const Member *member) { return !llvm::is_contained(kept, member); });
  group.members = std::move(kept);
}

} // namespace kweld::jit
