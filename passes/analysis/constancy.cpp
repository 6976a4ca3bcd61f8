#include "passes/analysis/constancy.h"

#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// What the instruction needs, besides its operands.
Known own_need(const Instruction &instruction, Constancy::Case outlook) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
    const auto *table = dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
    return table && table->isConstant() ? Known::from_source : Known::at_run_time;
  }
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    const StringRef name = builtin_name(*call);
    if (name == "get_local_size" || name == "get_enqueued_local_size" ||
        (name == "get_global_offset" && outlook == Constancy::at_best))
      return Known::with_group_size;
    if (effects_of(*call).asks_range || builtin_kind(*call) != BuiltinKind::pure)
      return Known::at_run_time;
  }
  return isa<AllocaInst>(instruction) ? Known::at_run_time : Known::from_source;
}

/// The headers of the loops that are still loops when the driver folds constants.
SmallPtrSet<const BasicBlock *, 8> lasting_loops(Function &kernel, DominatorTree &dominators) {
  LoopInfo loops(dominators);
  const TargetLibraryInfoImpl no_library;
  TargetLibraryInfo library(no_library);
  AssumptionCache proof(kernel);
  ScalarEvolution evolution(kernel, library, proof, dominators, loops);
  SmallPtrSet<const BasicBlock *, 8> headers;
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    const unsigned tests = evolution.getSmallConstantTripCount(loop);
    const bool runs_once = tests == 1 || (tests == 2 && !loop->isRotatedForm());
    if (!runs_once && (tests == 0 || (hasUnrollTransformation(loop) & TM_Enable) == 0))
      headers.insert(loop->getHeader());
  }
  return headers;
}

struct Choice {
  SmallVector<const Value *> conditions;
  SmallVector<const Value *> values;
};

/// `forks` are the branches that decide a phi.
std::optional<Choice> choice_of(const Instruction &instruction, ArrayRef<Instruction *> forks) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  if (isa<SelectInst>(instruction))
    return Choice{{operand(0)}, {operand(1), operand(2)}};
  if (calls_builtin(instruction, "_Z6select") || calls_builtin(instruction, "_Z9bitselect"))
    return Choice{{operand(2)}, {operand(0), operand(1)}};
  if (!isa<PHINode>(instruction) || instruction.getNumOperands() == 0)
    return std::nullopt;
  return Choice{{forks.begin(), forks.end()}, {instruction.op_begin(), instruction.op_end()}};
}

/// A driver that loops over the work-items may copy that loop for each outcome of such a test.
bool needs_only_arguments(const Value *value, unsigned depth = 6) {
  const auto *instruction = dyn_cast<Instruction>(value);
  return !instruction || (depth > 0 && !isa<CallInst, LoadInst, PHINode>(instruction) &&
                          all_of(instruction->operand_values(), [&](const Value *each) {
                            return needs_only_arguments(each, depth - 1);
                          }));
}

Known earliest_of(const Choice &choice, const Constancy &constancy) {
  const Value *best =
      std::ranges::min(choice.values, {}, [&](const Value *each) { return constancy.of(each); });
  // A product with zero is exact, however it is rounded.
  const bool is_zero = isa<Constant>(best) && cast<Constant>(best)->isNullValue();
  const bool is_hoisted =
      all_of(choice.values, [](const Value *each) { return needs_only_arguments(each); });
  Known known = constancy.of(best);
  for (const Value *condition : choice.conditions)
    if (is_zero || is_hoisted || !needs_only_arguments(condition))
      known = std::max(known, constancy.of(condition));
  return known;
}

} // namespace

bool heads_loop(const BasicBlock &block, const DominatorTree &dominators) {
  return any_of(predecessors(&block), [&](const BasicBlock *from) {
    return dominators.isReachableFromEntry(from) && dominators.dominates(&block, from);
  });
}

SmallVector<Instruction *> branches_before(BasicBlock &block, const DominatorTree &dominators) {
  const BasicBlock *fork = dominators[&block]->getIDom()->getBlock();
  SmallSetVector<BasicBlock *, 8> between(pred_begin(&block), pred_end(&block));
  SmallVector<Instruction *> branches;
  for (std::size_t i = 0; i < between.size(); ++i) {
    BasicBlock *each = between[i];
    branches.push_back(each->getTerminator());
    if (each != fork)
      between.insert(pred_begin(each), pred_end(each));
  }
  return branches;
}

/// Optimistic, as sparse conditional constant propagation is: values only ever become later.
Constancy::Constancy(Function &kernel, Case outlook) {
  DominatorTree dominators(kernel);
  const auto lasting = lasting_loops(kernel, dominators);
  const ReversePostOrderTraversal<Function *> blocks(&kernel);
  for (bool changed = true; std::exchange(changed, false);)
    for (BasicBlock *block : blocks) {
      Known way = lasting.contains(block) ? Known::at_run_time : Known::from_source;
      SmallVector<Instruction *> forks;
      if (!block->phis().empty() && !heads_loop(*block, dominators))
        forks = branches_before(*block, dominators);
      for (const Instruction *branch : forks)
        way = std::max(way, of(branch));
      for (const Instruction &instruction : *block) {
        const bool is_phi = isa<PHINode>(instruction);
        Known known = is_phi ? way : own_need(instruction, outlook);
        for (const Value *operand : instruction.operand_values())
          known = std::max(known, of(operand));
        if (outlook == at_best && !(is_phi && lasting.contains(block)))
          if (const auto choice = choice_of(instruction, forks))
            known = earliest_of(*choice, *this);
        changed = std::exchange(known_[&instruction], known) != known || changed;
      }
    }
}

Known Constancy::of(const Value *value) const {
  return isa<llvm::Argument>(value) ? Known::at_run_time : known_.lookup(value);
}

} // namespace kweld::passes
