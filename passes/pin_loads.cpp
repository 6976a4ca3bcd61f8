#include "passes/passes.h"

#include "passes/analysis/barriers.h"
#include "passes/analysis/effects.h"
#include "passes/builtins.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// PoCL computes no larger expression again.
constexpr std::size_t most_repeated_operations = 11;

/// Whether a call stays a call, or becomes a long computation, in the driver's code.
bool ends_repetition(const CallBase &call) {
  const StringRef name = builtin_name(call);
  return builtin_kind(call) != BuiltinKind::pure || name.starts_with("llvm.fma.") ||
         is_contained({"fma", "sqrt", "rsqrt", "exp", "log", "pow", "sin", "cos", "tanh"}, name);
}

/// The loads that the driver would repeat with a value, erring towards too many.
SmallVector<LoadInst *> repeated_loads(Instruction &value) {
  SmallVector<LoadInst *> loads;
  SmallSetVector<Instruction *, 16> expression;
  expression.insert(&value);
  std::size_t operations = 0;
  // What all work-items share is kept once, and never computed again.
  bool is_shared = true;
  for (std::size_t next = 0; next < expression.size(); ++next) {
    Instruction *part = expression[next];
    const auto *call = dyn_cast<CallBase>(part);
    // Integer arithmetic is not counted: it may fold once the driver knows the group's size.
    if (isa<LoadInst>(part) || (isa<BinaryOperator>(part) && part->getType()->isFPOrFPVectorTy()))
      ++operations;
    if (operations > most_repeated_operations || (call && ends_repetition(*call)))
      return {};
    is_shared = is_shared && !isa<CallBase, PHINode, AllocaInst>(part);
    if (auto *load = dyn_cast<LoadInst>(part))
      loads.push_back(load);
    for (Value *operand : part->operands())
      if (isa<Instruction>(operand) && !isa<PHINode>(part))
        expression.insert(cast<Instruction>(operand));
  }
  return is_shared ? SmallVector<LoadInst *>() : loads;
}

/// The same, for each value that only passes through this one, as a lane or by one of several
/// paths. The driver's optimizer may take such a value apart, and keep the pieces.
SetVector<LoadInst *> repeated_loads_of_pieces(Instruction &value, const LoopInfo &loops) {
  SetVector<LoadInst *> loads;
  SmallSetVector<Instruction *, 16> pieces;
  pieces.insert(&value);
  for (std::size_t next = 0; next < pieces.size(); ++next) {
    Instruction *piece = pieces[next];
    loads.set_union(repeated_loads(*piece));
    const BasicBlock *block = piece->getParent();
    if (isa<PHINode>(piece)
            ? loops.isLoopHeader(block)
            : !isa<InsertElementInst, ExtractElementInst, ShuffleVectorInst, InsertValueInst,
                   ExtractValueInst, BitCastInst, SelectInst>(piece))
      continue;
    for (Value *operand : piece->operands())
      if (auto *source = dyn_cast<Instruction>(operand);
          source && loops.getLoopDepth(source->getParent()) <= loops.getLoopDepth(block))
        pieces.insert(source);
  }
  return loads;
}

/// Where a value is needed at the latest, since the driver's optimizer may put off any arithmetic.
SmallVector<const Instruction *> last_uses(const Instruction &value) {
  SmallVector<const Instruction *> uses;
  SmallSetVector<const Instruction *, 16> results;
  results.insert(&value);
  for (std::size_t next = 0; next < results.size(); ++next)
    for (const User *each : results[next]->users())
      if (const auto *user = cast<Instruction>(each);
          isa<PHINode>(user) || user->use_empty() || user->mayHaveSideEffects())
        uses.push_back(user);
      else
        results.insert(user);
  return uses;
}

SmallVector<const Value *, 2> objects_of(const Value *pointer) {
  SmallVector<const Value *, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

} // namespace

void pin_loads(Function &function, FunctionAnalysisManager &analyses) {
  DenseMap<const Value *, SmallVector<const Instruction *>> writers;
  for (Instruction &instruction : instructions(function))
    for (const Touch &touch : touches_of(instruction))
      if (touch.writes)
        for (const Value *object : objects_of(*touch.pointer))
          writers[object].push_back(&instruction);

  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  const auto leads_to = [&](const Instruction *from, const User *to) {
    return from != to && isPotentiallyReachable(from, cast<Instruction>(to), nullptr, &dominators);
  };
  for (Instruction *value : Stops(function).kept_values()) {
    const auto uses = last_uses(*value);
    for (LoadInst *load : repeated_loads_of_pieces(*value, loops)) {
      const auto comes_between = [&](const Instruction *writer) {
        return leads_to(load, writer) &&
               any_of(uses, [&](const User *user) { return leads_to(writer, user); });
      };
      if (!load->isVolatile() &&
          any_of(objects_of(load->getPointerOperand()),
                 [&](const Value *object) { return any_of(writers[object], comes_between); }))
        load->setVolatile(true);
    }
  }
}

} // namespace kweld::passes
