#include "passes/analysis/waiting.h"

#include "passes/builtins.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

bool polls(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return !instruction.use_empty() && (instruction.isVolatile() || instruction.isAtomic() ||
                                      (call && builtin_kind(*call) == BuiltinKind::atomic));
}

const Value *same_bits(const Value *value) {
  while (isa<BitCastInst, AddrSpaceCastInst>(value))
    value = cast<Instruction>(value)->getOperand(0);
  return value;
}

/// What a value at the head of the loop becomes in the next iteration. Any other stays itself.
const Value *next_value(const Value *value, const Loop &loop) {
  const auto *phi = dyn_cast<PHINode>(value);
  return phi && phi->getParent() == loop.getHeader()
             ? same_bits(phi->getIncomingValueForBlock(loop.getLoopLatch()))
             : value;
}

bool is_counter(const Value *value, const Loop &loop) {
  while (isa<SExtInst, ZExtInst>(value))
    value = cast<Instruction>(value)->getOperand(0);
  const auto *step = dyn_cast<BinaryOperator>(next_value(value, loop));
  if (!step || !loop.contains(step) ||
      !is_contained({Instruction::Add, Instruction::Sub, Instruction::Shl, Instruction::LShr,
                     Instruction::AShr},
                    step->getOpcode()))
    return false;
  // A step that is polled may be zero for ever.
  return next_value(step->getOperand(0), loop) == step && loop.isLoopInvariant(step->getOperand(1));
}

/// Whether `found` is the result of an exchange that expects what the memory held last. It fails
/// only because another work-item got on.
bool is_retry(const Value *found, const Value *expected, const Loop &loop) {
  const auto *exchange = dyn_cast<CallBase>(same_bits(found));
  if (!exchange || !loop.contains(exchange) || builtin_kind(*exchange) != BuiltinKind::atomic ||
      !builtin_name(*exchange).ends_with("_cmpxchg") ||
      same_bits(exchange->getArgOperand(1)) != same_bits(expected))
    return false;
  const Value *next = next_value(same_bits(expected), loop);
  // The exchange may be of one lane of a vector.
  if (const auto *lane = dyn_cast<ExtractElementInst>(next)) {
    const auto *kept =
        dyn_cast<InsertElementInst>(next_value(same_bits(lane->getVectorOperand()), loop));
    if (kept && isa<Constant>(kept->getOperand(2)) &&
        kept->getOperand(2) == lane->getIndexOperand())
      next = same_bits(kept->getOperand(1));
  }
  const auto *load = dyn_cast<LoadInst>(next);
  return next == exchange ||
         (load && loop.contains(load) &&
          same_bits(load->getPointerOperand()) == same_bits(exchange->getArgOperand(0)));
}

/// Whether the condition cannot keep the outcome `stays` for want of somebody else's store.
bool ends_unaided(const Value *condition, bool stays, const Loop &loop, unsigned depth = 0) {
  using namespace PatternMatch;
  constexpr unsigned max_depth = 4;
  const Value *left = nullptr;
  const Value *right = nullptr;
  if (stays ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
            : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))
    return depth < max_depth && (ends_unaided(left, stays, loop, depth + 1) ||
                                 ends_unaided(right, stays, loop, depth + 1));
  const auto *test = dyn_cast<CmpInst>(condition);
  if (!test)
    return false;
  left = test->getOperand(0);
  right = test->getOperand(1);
  const auto predicate = stays ? test->getPredicate() : test->getInversePredicate();
  const auto ends = [&](const Value *mine, const Value *other) {
    if (predicate == CmpInst::ICMP_NE || predicate == CmpInst::FCMP_UNE)
      return is_retry(mine, other, loop) || (is_counter(mine, loop) && loop.isLoopInvariant(other));
    return is_counter(mine, loop);
  };
  return ends(left, right) || ends(right, left);
}

bool ends_unaided(const Loop &loop, const DominatorTree &dominators) {
  const BasicBlock *latch = loop.getLoopLatch();
  return latch && any_of(loop.blocks(), [&](const BasicBlock *block) {
           const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
           return branch && loop.isLoopExiting(block) && dominators.dominates(block, latch) &&
                  ends_unaided(branch->getCondition(), loop.contains(branch->getSuccessor(0)),
                               loop);
         });
}

} // namespace

const Instruction *find_wait(Function &stage) {
  const DominatorTree dominators(stage);
  const LoopInfo loops(dominators);
  ReversePostOrderTraversal<const Function *> blocks(&stage);
  const bool has_other_cycles = containsIrreducibleCFG<const BasicBlock *>(blocks, loops);
  for (const Instruction &instruction : instructions(stage)) {
    if (!polls(instruction))
      continue;
    const Loop *loop = loops.getLoopFor(instruction.getParent());
    while (loop && ends_unaided(*loop, dominators))
      loop = loop->getParentLoop();
    if (loop || has_other_cycles)
      return &instruction;
  }
  return nullptr;
}

} // namespace kweld::passes
