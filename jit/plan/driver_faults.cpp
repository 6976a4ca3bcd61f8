#include "jit/plan/driver_faults.h"

#include "jit/drivers.h"
#include "passes/builtins.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <functional>

namespace kweld::jit {

using namespace llvm;

namespace {

/// Each is about a second of PoCL's time, and twice as much takes four times as long.
constexpr double max_added_instructions = 2000;
constexpr double max_added_stops = 256;

/// Whether some loop neither counts nor has a barrier, as one that mirrors an index into range.
bool has_uncounted_loop(Function &function, FunctionAnalysisManager &analyses) {
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const auto counts = [&](PHINode &phi) {
    return evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi));
  };
  const auto waits = [](const BasicBlock *block) { return any_of(*block, passes::synchronizes); };
  return any_of(analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder(), [&](Loop *loop) {
    return none_of(loop->getHeader()->phis(), counts) && none_of(loop->blocks(), waits);
  });
}

} // namespace

void note_driver_faults(Member &member, Workspace &workspace) {
  if (!is_pocl(workspace.job.device))
    return;
  member.needs_whole_range = member.has_barrier;
  member.shuns_barriers = has_uncounted_loop(*member.stage.function, workspace.runner.analyses());
  member.replication = passes::Stops(*member.stage.function).replication();
}

bool would_build_slowly(const Members &members) {
  double copies = 1;
  double added_instructions = 0;
  double stops = 0;
  double most_stops = 0;
  for (const Member *member : members) {
    const auto &own = member->replication;
    added_instructions += (copies - 1) * static_cast<double>(own.instructions);
    stops += copies * static_cast<double>(own.stops);
    most_stops = std::max(most_stops, static_cast<double>(own.stops));
    copies *= static_cast<double>(own.paths);
  }
  return added_instructions > max_added_instructions || stops - most_stops > max_added_stops;
}

bool would_meet_barrier(const Members &members, bool added) {
  return any_of(members, std::mem_fn(&Member::shuns_barriers)) &&
         (added || any_of(members, std::mem_fn(&Member::needs_whole_range)));
}

const Member *find_cramped_member(const Members &members, const Layout &layout,
                                  Assumptions &assumptions) {
  const Box extent = layout.reshaped.empty() ? enclosing_extent(members, layout) : layout.extent;
  for (const Member *member : members)
    for (unsigned dimension = 0; member->needs_whole_range && dimension < 3; ++dimension)
      if (!assumptions.require(
              at_most(extent[dimension], member->stage.geometry.extent[dimension])))
        return member;
  return nullptr;
}

bool needs_closing_barrier(const Member &member, const Device &device) {
  return device.kind == DeviceKind::cpu && member.has_barrier;
}

} // namespace kweld::jit
