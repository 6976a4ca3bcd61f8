#include "jit/targets/pocl/quirks.h"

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

/// Whether it is doubled or halved in each round, as in a sorting network.
bool is_scaled(const PHINode &phi) {
  return any_of(phi.incoming_values(), [&](const Value *value) {
    const auto *next = dyn_cast<BinaryOperator>(value);
    return next && next->getOperand(0) == &phi && isa<ConstantInt>(next->getOperand(1)) &&
           (next->isShift() ||
            is_contained({Instruction::Mul, Instruction::UDiv, Instruction::SDiv},
                         next->getOpcode()));
  });
}

/// Whether some loop neither counts nor has a barrier, as one that mirrors an index into range.
/// PoCL gets even a program's own kernel with such a loop and a barrier wrong, and no fused kernel
/// would repeat those bits.
bool has_uncounted_loop(Function &function, FunctionAnalysisManager &analyses) {
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const auto counts = [&](PHINode &phi) {
    return is_scaled(phi) ||
           (evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi)));
  };
  const auto waits = [](const BasicBlock *block) { return any_of(*block, passes::synchronizes); };
  return any_of(analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder(), [&](Loop *loop) {
    return none_of(loop->getHeader()->phis(), counts) && none_of(loop->blocks(), waits);
  });
}

/// Each barrier or loop that may be skipped doubles all the code after it.
bool would_build_slowly(ArrayRef<Hazards> stages) {
  double copies = 1;
  double added_instructions = 0;
  double stops = 0;
  double most_stops = 0;
  for (const Hazards &stage : stages) {
    const auto &own = stage.replication;
    added_instructions += (copies - 1) * static_cast<double>(own.instructions);
    stops += copies * static_cast<double>(own.stops);
    most_stops = std::max(most_stops, static_cast<double>(own.stops));
    copies *= static_cast<double>(own.paths);
  }
  return added_instructions > max_added_instructions || stops - most_stops > max_added_stops;
}

} // namespace

Hazards find_barrier_hazards(Function &stage, bool has_barrier, FunctionAnalysisManager &analyses) {
  return {has_barrier, has_uncounted_loop(stage, analyses), passes::Stops(stage).replication()};
}

std::optional<Objection> check_barriers(ArrayRef<Hazards> stages, bool adds_barrier,
                                        bool in_groups) {
  if (any_of(stages, std::mem_fn(&Hazards::forbids_barriers)) &&
      (adds_barrier || any_of(stages, std::mem_fn(&Hazards::needs_whole_range))))
    return Objection{Reason::driver_fault, "a barrier beside a loop that does not count"};
  if (in_groups && would_build_slowly(stages))
    return Objection{Reason::resource_limit, "the driver's time to build it"};
  return std::nullopt;
}

} // namespace kweld::jit
