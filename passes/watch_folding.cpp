#include "passes/watch_folding.h"

#include "passes/analysis/constancy.h"
#include "passes/analysis/effects.h"
#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr StringLiteral watch_name = "kweld.watch";

/// The call keeps its operands through any optimization, and hinders little.
void watch(Instruction &at, ArrayRef<Value *> values) {
  IRBuilder<> builder(&at);
  CallInst *call = builder.CreateCall(
      at.getModule()->getOrInsertFunction(watch_name, FunctionType::get(builder.getVoidTy(), true)),
      values);
  call->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
}

/// Spares most kernels the optimizer.
bool surely_varies(const Value *value, unsigned depth = 4) {
  if (const auto *load = dyn_cast<LoadInst>(value))
    return isa<llvm::Argument>(load->getPointerOperand()->stripInBoundsOffsets());
  return isa<llvm::Argument>(value) ||
         (depth > 0 && isa<BinaryOperator, UnaryOperator>(value) &&
          value->getType()->isFPOrFPVectorTy() &&
          any_of(cast<User>(value)->operand_values(),
                 [&](const Value *each) { return surely_varies(each, depth - 1); }));
}

bool watch_factors(Function &copy) {
  const Constancy constancy(copy);
  bool watches = false;
  for (Instruction &sum : instructions(copy)) {
    using namespace PatternMatch;
    Value *a = nullptr;
    Value *b = nullptr;
    if (match(&sum, m_Intrinsic<Intrinsic::fmuladd>(m_Value(a), m_Value(b))) &&
        std::max(constancy.of(a), constancy.of(b)) == Known::at_run_time && !surely_varies(a) &&
        !surely_varies(b)) {
      watch(sum, {a, b});
      watches = true;
    }
  }
  return watches;
}

bool watch_choices(Function &copy) {
  const DominatorTree dominators(copy);
  SmallVector<Instruction *> deciders;
  for (Instruction &choice : instructions(copy)) {
    if (!isa<SelectInst, PHINode>(choice) || !may_meet_sum(choice) ||
        none_of(choice.operand_values(), may_be_product) ||
        !dominators.isReachableFromEntry(choice.getParent()))
      continue;
    if (isa<SelectInst>(choice))
      deciders.push_back(&choice);
    else if (!heads_loop(*choice.getParent(), dominators))
      append_range(deciders, branches_before(*choice.getParent(), dominators));
  }
  // A literal condition is folded here as it is by the driver.
  erase_if(deciders, [](const Instruction *decider) {
    return !decider->getOperand(0)->getType()->isIntOrIntVectorTy() ||
           isa<Constant>(decider->getOperand(0));
  });
  for (Instruction *decider : deciders)
    watch(*decider, decider->getOperand(0));
  return !deciders.empty();
}

} // namespace

bool watch_folding(Function &copy, Arithmetic arithmetic) {
  if (!arithmetic.contracts || arithmetic.delegates)
    return false;
  return arithmetic.approximates ? watch_choices(copy) : watch_factors(copy);
}

std::optional<std::string> folded_in(Function &copy) {
  const Constancy constancy(copy, Constancy::at_best);
  for (const Instruction &instruction : instructions(copy))
    if (const auto *call = dyn_cast<CallInst>(&instruction);
        call && builtin_name(*call) == watch_name && all_of(call->args(), [&](const Use &value) {
          return constancy.of(value) != Known::at_run_time;
        }))
      return location_of(instruction);
  return std::nullopt;
}

} // namespace kweld::passes
